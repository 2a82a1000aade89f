import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { gitTool } from "./git.ts";

export const gitCommit = gitTool({
  name: "git_commit",
  description: "Commit what is staged.",
  effect: Effect.WORKSPACE,
  shape: { message: z.string().min(1) },
  words: ({ message }) => ["commit", `--message=${message}`],
  ifEmpty: "Committed.",
});
