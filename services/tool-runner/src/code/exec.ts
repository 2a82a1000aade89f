import { messageOf } from "@watchbill/protocol";
import { z } from "zod";
import { MIB } from "../sandbox/sandbox.ts";
import { parseInput, type ToolContext } from "../tools/tool.ts";

const OUTPUT_BYTES_MAX = 8 * MIB;

const command = z.strictObject({ cmd: z.string().min(1), args: z.array(z.string()).default([]) });

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Runs one program in the sandbox. A failing one is a result, since the tool may well expect it. */
export async function exec(
  input: unknown,
  { sandbox, workspace, bundle, writable, signal }: ToolContext,
): Promise<{ exitCode: number; output: string }> {
  const { cmd, args } = parseInput(command, input);
  const flooded = new AbortController();
  const stop = AbortSignal.any([signal, flooded.signal]);
  const chunks: Buffer[] = [];
  let bytes = 0;
  const { exitCode } = await sandbox.run({
    script: `exec -- ${[cmd, ...args].map(quoted).join(" ")}`,
    ...{ variables: {}, cwd: ".", workspace: workspace.root, only: workspace.only, bundle, writable },
    signal: stop,
    onOutput(chunk) {
      bytes += chunk.length;
      if (bytes <= OUTPUT_BYTES_MAX) chunks.push(chunk);
      else flooded.abort(new Error(`It wrote more than ${OUTPUT_BYTES_MAX / MIB} MiB. Ask for less.`));
    },
  });
  if (exitCode === undefined || flooded.signal.aborted)
    throw new Error(`${cmd} was killed.${stop.aborted ? ` ${messageOf(stop.reason)}` : ""}`);
  return { exitCode, output: Buffer.concat(chunks).toString() };
}
