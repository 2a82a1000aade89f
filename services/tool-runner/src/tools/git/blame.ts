import { Effect } from "@watchbill/protocol";
import { countSchema, pathSchema } from "../tool.ts";
import { gitTool } from "./git.ts";

export const gitBlame = gitTool({
  name: "git_blame",
  description: "Show the commit that last changed each line of a file.",
  effect: Effect.READ,
  shape: { path: pathSchema, start: countSchema.optional(), end: countSchema.optional() },
  words: ({ path, start, end }) => [
    "blame",
    "--no-textconv",
    (start ?? end) !== undefined && `-L${start ?? 1},${end ?? ""}`,
    "--",
    path,
  ],
  ifEmpty: "The file is empty.",
});
