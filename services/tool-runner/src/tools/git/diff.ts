import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { pathSchema } from "../tool.ts";
import { gitTool, PLAIN_DIFF, refSchema } from "./git.ts";

export const gitDiff = gitTool({
  name: "git_diff",
  description: "Show unstaged or staged changes, or those since a ref or in a range.",
  effect: Effect.READ,
  shape: { ref: refSchema.optional(), path: pathSchema.optional(), staged: z.boolean().optional() },
  words: ({ ref, path, staged }) => ["diff", ...PLAIN_DIFF, staged && "--staged", ref, "--", path],
  ifEmpty: "No differences.",
});
