import { once } from "node:events";
import { connect } from "node:net";
import type { Peer } from "./messages.ts";

const PATIENCE_MS = 2000;

export async function reaches(peer: Peer): Promise<boolean> {
  const socket = connect({ ...peer, signal: AbortSignal.timeout(PATIENCE_MS) });
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
