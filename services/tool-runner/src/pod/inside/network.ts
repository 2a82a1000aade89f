import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { STATE } from "../layout.ts";
import type { Peer } from "../messages.ts";
import { reaches } from "../reaches.ts";

/** A policy can take a moment to reach a new pod. */
const PAUSES_MS = [0, 1000, 2000];

export async function sealed(peer: Peer): Promise<boolean> {
  const proof = join(STATE, "sealed");
  if (existsSync(proof)) return true;
  for (const pauseMs of PAUSES_MS) {
    await sleep(pauseMs);
    // One attempt may fail by chance, and the proof stands for the pod's life.
    if ((await reaches(peer)) || (await reaches(peer))) continue;
    writeFileSync(proof, "");
    return true;
  }
  return false;
}
