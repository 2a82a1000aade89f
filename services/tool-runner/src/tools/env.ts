import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "./shell.ts";
import { defineTool } from "./tool.ts";

const SCRIPT = `uname -srm; id; env | sort; echo; echo Programs:
IFS=:; for folder in $PATH; do ls "$folder" 2>/dev/null; done | sort -u | paste -sd ' '`;

export const env = defineTool({
  name: "env",
  description: "Show the sandbox's system, variables and installed programs.",
  effect: Effect.READ,
  optIn: true,
  spawns: true,
  input: z.strictObject({}),
  run: (_, context) => runShell({ script: SCRIPT, variables: {}, cwd: "." }, context),
});
