import { Effect } from "@watchbill/protocol";
import { countSchema, pathSchema } from "../tool.ts";
import { gitTool, refSchema } from "./git.ts";

export const gitLog = gitTool({
  name: "git_log",
  description: "List commits, newest first.",
  effect: Effect.READ,
  shape: { ref: refSchema.optional(), path: pathSchema.optional(), count: countSchema.default(20) },
  words: ({ ref, path, count }) => [
    "log",
    `--max-count=${count}`,
    "--format=%h %aI %an: %s",
    ref,
    "--",
    path,
  ],
  ifEmpty: "No commits.",
});
