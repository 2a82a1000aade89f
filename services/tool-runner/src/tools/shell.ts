import { messageOf } from "@watchbill/protocol";
import type { Job } from "../sandbox/sandbox.ts";
import type { ToolContext, ToolOutput } from "./tool.ts";

/** Runs bash source in the sandbox, and tells the model how it ended. */
export async function runShell(
  job: Pick<Job, "script" | "variables" | "cwd" | "image">,
  { sandbox, workspace, bundle, writable, granted, capture, signal }: ToolContext,
): Promise<ToolOutput> {
  const sink = capture();
  const { exitCode } = await sandbox.run({
    ...job,
    ...{ workspace: workspace.root, only: workspace.only, bundle, writable, signal },
    ...{ network: granted?.network, secrets: granted?.variables, onOutput: (chunk) => sink.add(chunk) },
  });
  const { text: output, cutFromBytes: sizeBytes } = sink;
  if (exitCode === 0) return { text: output, isError: false, interrupted: false, sizeBytes };
  const interrupted = exitCode === undefined;
  const cause = signal.aborted ? `${messageOf(signal.reason)} ` : "";
  const ending = interrupted
    ? `${cause}The command was killed, and may be partly done.`
    : `Exit code ${exitCode}.`;
  return { text: output ? `${ending}\n${output}` : ending, isError: true, interrupted, sizeBytes };
}
