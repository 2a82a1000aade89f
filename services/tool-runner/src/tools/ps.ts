import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "./shell.ts";
import { defineTool } from "./tool.ts";

/** From /proc, since small images have no ps. */
const SCRIPT = `echo PID PPID STATE COMMAND
for process in /proc/[0-9]*; do
  read -r pid name state parent _ 2>/dev/null <"$process/stat" && echo "$pid $parent $state $name"
done | sort -n`;

export const ps = defineTool({
  name: "ps",
  description: "List the sandbox's processes. Each call has its own sandbox, and none sees the host's.",
  effect: Effect.READ,
  optIn: true,
  spawns: true,
  input: z.strictObject({}),
  run: (_, context) => runShell({ script: SCRIPT, variables: {}, cwd: "." }, context),
});
