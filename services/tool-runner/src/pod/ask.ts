import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { exec, type Place } from "./exec.ts";
import { PROGRAM, PULSE_MS, STATE } from "./layout.ts";
import type { Answer, Ask, FromPod, Operation, ToPod } from "./messages.ts";

type Send = (message: ToPod) => Promise<void>;

/** The pod had the request, and did not say what became of it. */
export class Unanswered extends Error {}

export interface Archive {
  folder: string;
  /** Relative to the folder. */
  paths: string[];
}

interface Terms {
  signal: AbortSignal;
  /** Requests with the same lock take turns, whichever runners they come from. */
  lock?: string;
  /** What to send, if the pod wants it. */
  archive?(): Promise<Archive>;
  onData?(chunk: Buffer): void;
  /** What to do during a turn. It gives whether nothing of it is left running. */
  onGranted?(): Promise<boolean>;
}

async function sendArchive({ folder, paths }: Archive, send: Send, signal: AbortSignal): Promise<void> {
  const tar = spawn("tar", ["-cf", "-", "-C", folder, "--null", "-T", "-"], {
    stdio: ["pipe", "pipe", "ignore"],
    signal,
  });
  tar.stdin.on("error", () => {}).end(paths.map((name) => `./${name}\0`).join(""));
  const forward = async (): Promise<void> => {
    for await (const chunk of tar.stdout) await send({ data: chunk.toString("base64") });
  };
  const [[exitCode]] = await Promise.all([once(tar, "close"), forward()]);
  if (exitCode !== 0) throw new Error(`tar could not read ${folder}.`);
  await send({ end: true });
}

/** Has in-pod.js do one thing, in the container that runs no commands. */
export async function ask<Name extends Operation>(
  place: Place,
  [operation, request]: [Name, Ask<Name>],
  { signal, lock, archive, onData, onGranted }: Terms,
): Promise<Answer<Name>> {
  const output = new PassThrough();
  const command = [...(lock ? ["flock", `${STATE}/${lock}.lock`] : []), "node", PROGRAM];
  const running = await exec(place, {
    container: "files",
    command,
    signal,
    onOutput: (chunk) => output.write(chunk),
  });
  const closed = running.closed.finally(() => output.end());
  const send: Send = (message) => running.send(`${JSON.stringify(message)}\n`);
  const pulse = setInterval(() => running.send("\n"), PULSE_MS);
  // A turn that has not been granted has started nothing, so there is no end to wait for.
  let granted = false;
  const stop = (): void => void send({ stop: true }).then(() => onGranted && !granted && running.close());
  signal.addEventListener("abort", stop);
  try {
    signal.throwIfAborted();
    void send({ operation, ask: request });
    for await (const line of createInterface({ input: output })) {
      // The connection can end within a line.
      if (!line.endsWith("}")) break;
      const message: FromPod = JSON.parse(line);
      if (message.data) onData?.(Buffer.from(message.data, "base64"));
      if (message.wants && archive) await sendArchive(await archive(), send, signal);
      if (message.granted) {
        granted = true;
        await send((await onGranted?.()) ? { end: true } : { stop: true });
        return null as Answer<Name>;
      }
      if (message.error !== undefined) throw signal.aborted ? signal.reason : new Error(message.error);
      if ("answer" in message) return message.answer as Answer<Name>;
    }
    throw new Unanswered(`The workspace's pod did not answer. ${await closed}`.trim());
  } finally {
    clearInterval(pulse);
    signal.removeEventListener("abort", stop);
    void send({ stop: true }).then(running.close);
  }
}
