import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { pathSchema } from "../tool.ts";
import { gitTool } from "./git.ts";

export const gitAdd = gitTool({
  name: "git_add",
  description: "Stage paths for the next commit.",
  effect: Effect.WORKSPACE,
  shape: { paths: z.array(pathSchema).min(1).max(100) },
  words: ({ paths }) => ["add", "--verbose", "--", ...paths],
  ifEmpty: "Nothing new was staged.",
});
