import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { isFolder } from "../workspace/hold.ts";
import { refusal } from "../workspace/refusal.ts";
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
    const { workspace } = context;
    const folder = workspace.locate(cwd);
    if (!isFolder(workspace, folder)) throw refusal(cwd, "is not a folder, so a command cannot start in it.");
    return runShell({ script: command, variables: {}, cwd: workspace.nameOf(folder) }, context);
  },
});
