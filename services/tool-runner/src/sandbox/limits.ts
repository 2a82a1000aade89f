import { Fault } from "@watchbill/protocol";
import { type Job, MIB, type Sandbox } from "./sandbox.ts";

/** Linux takes no longer argument or variable than 128 KiB. */
const VALUE_BYTES_MAX = 127 * 1024;

/** What holds in every sandbox: it refuses what cannot be passed, ends a flood, and says what it killed. */
export function limited(sandbox: Sandbox, outputMb: number): Sandbox {
  return {
    async run(job) {
      requirePassable(job);
      job.signal.throwIfAborted();
      const stop = new AbortController();
      const cancel = (): void => stop.abort(job.signal.reason);
      job.signal.addEventListener("abort", cancel);
      let room = outputMb * MIB;
      const onOutput = (chunk: Buffer): void => {
        if (room > 0) job.onOutput(chunk.subarray(0, room));
        room -= chunk.length;
        if (room < 0) stop.abort();
      };
      const ending = await sandbox
        .run({ ...job, onOutput, signal: stop.signal })
        .finally(() => job.signal.removeEventListener("abort", cancel));
      const announce = (text: string): void => job.onOutput(Buffer.from(`\n[${text}]\n`));
      if (room < 0) announce(`The output passed its limit of ${outputMb} MiB.`);
      else if (ending.leftovers) announce("Background processes were killed when the command ended.");
      return ending;
    },
  };
}

function requirePassable({ script, variables, secrets }: Job): void {
  const all = { ...variables, ...secrets };
  const misnamed = Object.keys(all).find((name) => !/^[a-z_]\w*$/i.test(name));
  if (misnamed !== undefined) {
    throw new Fault(
      "INVALID_REQUEST",
      `${JSON.stringify(misnamed)} cannot name a variable. Use letters, digits and _.`,
    );
  }
  if (
    [script, ...Object.values(all)].some(
      (value) => value.includes("\0") || Buffer.byteLength(value) > VALUE_BYTES_MAX,
    )
  ) {
    throw new Fault(
      "INVALID_REQUEST",
      `A command or argument must have no NUL and at most ${VALUE_BYTES_MAX} bytes. Put such data in a file.`,
    );
  }
}
