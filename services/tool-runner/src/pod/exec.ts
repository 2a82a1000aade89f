import { PassThrough } from "node:stream";
import { messageOf } from "@watchbill/protocol";
import { lazily } from "../sandbox/lazily.ts";
import { PULSE_MS } from "./layout.ts";
import { type Namespace, podFault } from "./namespace.ts";

const [STDIN, STDOUT, STDERR, STATUS] = [0, 1, 2, 3];
/** How long a stopped call waits for the pod to say that it has stopped. */
const GRACE_MS = 10_000;
const COMPLAINT_MAX = 4096;

/** What is used of a socket of the package ws. */
interface Socket {
  send(data: Buffer, sent: () => void): void;
  ping(): void;
  terminate(): void;
  on(event: "close", listener: () => void): void;
}

export interface Place {
  namespace: Namespace;
  pod: string;
}

export interface Exec {
  /** What is sent after the end is dropped. */
  send(text: string): Promise<void>;
  /** Gives the end of its standard error, and the cluster's word on a failure. */
  closed: Promise<string>;
  close(): void;
}

interface Order {
  container: string;
  command: string[];
  onOutput(chunk: Buffer): void;
  /** Gets standard error so far, whenever that grows. */
  onReport?(text: string): void;
  signal: AbortSignal;
}

/** Starts a program in a container. The caller must stop it: a signal only ends the wait, after a while. */
export async function exec({ namespace, pod }: Place, order: Order): Promise<Exec> {
  const { container, command, signal } = order;
  const { WebSocketHandler } = await import("@kubernetes/client-node/dist/web-socket-handler.js");
  const query = new URLSearchParams({ container, stdin: "true", stdout: "true", stderr: "true" });
  for (const word of command) query.append("command", word);
  let [report, failure] = ["", ""];
  function receive(channel: number, chunk: Buffer): boolean {
    if (channel === STDOUT && chunk.length > 0) order.onOutput(chunk);
    if (channel === STATUS && chunk.includes('"Failure"')) failure = JSON.parse(chunk.toString()).message;
    if (channel === STDERR) {
      report = (report + chunk).slice(-COMPLAINT_MAX);
      order.onReport?.(report);
    }
    return true;
  }

  // By default, it would close this process's own streams when asked to.
  const unused = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  const opening: Promise<Socket> = new WebSocketHandler(await namespace.config(), undefined, unused).connect(
    `/api/v1/namespaces/${namespace.name}/pods/${pod}/exec?${query}`,
    null,
    receive,
  );
  const socket = await lazily(() => opening)(signal).catch((error) => {
    opening.then((late) => late.terminate()).catch(() => {});
    signal.throwIfAborted();
    throw podFault(
      `The pod ${namespace.name}/${pod} cannot be entered: ${error.message ?? messageOf(error)}`,
    );
  });

  // Proxies close a connection that is idle.
  const pinging = setInterval(() => socket.ping(), PULSE_MS);
  const close = (): void => socket.terminate();
  const giveUp = (): void => void setTimeout(close, GRACE_MS).unref();
  signal.addEventListener("abort", giveUp);
  return {
    close,
    send: (text) =>
      new Promise((resolve) =>
        socket.send(Buffer.concat([Buffer.of(STDIN), Buffer.from(text)]), () => resolve()),
      ),
    closed: new Promise((resolve) =>
      socket.on("close", () => {
        clearInterval(pinging);
        signal.removeEventListener("abort", giveUp);
        resolve(`${report}\n${failure}`.trim());
      }),
    ),
  };
}
