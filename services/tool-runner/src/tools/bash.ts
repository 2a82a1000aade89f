import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "./shell.ts";
import { defineTool, pathSchema } from "./tool.ts";

export const bash = defineTool({
  name: "bash",
  description:
    "Run a bash command in a sandbox, with the workspace at /workspace and no network. Gives its output and " +
    "errors. Only the workspace's files outlast the call: background processes and /tmp do not.",
  effect: Effect.WORKSPACE,
  spawns: true,
  shellArgument: "command",
  input: z.strictObject({
    command: z.string().min(1).describe("Bash source."),
    cwd: pathSchema.default(".").describe("The folder to start in, relative to the workspace."),
  }),
  async run({ command, cwd }, context) {
    return runShell({ script: command, variables: {}, cwd: await context.startFolder(cwd) }, context);
  },
});
