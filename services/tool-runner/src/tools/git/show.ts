import { Effect } from "@watchbill/protocol";
import { gitTool, PLAIN_DIFF, refSchema } from "./git.ts";

export const gitShow = gitTool({
  name: "git_show",
  description: "Show a commit with its diff, or a file as ref:path.",
  effect: Effect.READ,
  shape: { ref: refSchema.default("HEAD") },
  words: ({ ref }) => ["show", ...PLAIN_DIFF, "--format=medium", ref, "--"],
  ifEmpty: "It is empty.",
});
