import { Effect } from "@watchbill/protocol";
import { gitTool } from "./git.ts";

export const gitStatus = gitTool({
  name: "git_status",
  description: "Show a Git repository's branch and changed files.",
  effect: Effect.READ,
  shape: {},
  words: () => ["status", "--short", "--branch", "--ignore-submodules=dirty"],
  ifEmpty: "Nothing has changed.",
});
