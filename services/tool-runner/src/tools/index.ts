import { bash } from "./bash.ts";
import { chmod } from "./chmod.ts";
import { diff } from "./diff.ts";
import { edit } from "./edit.ts";
import { env } from "./env.ts";
import { find } from "./find.ts";
import { gitAdd } from "./git/add.ts";
import { gitBlame } from "./git/blame.ts";
import { gitCommit } from "./git/commit.ts";
import { gitDiff } from "./git/diff.ts";
import { gitLog } from "./git/log.ts";
import { gitShow } from "./git/show.ts";
import { gitStatus } from "./git/status.ts";
import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { listdir } from "./listdir.ts";
import { loadSkill } from "./load-skill.ts";
import { mkdir } from "./mkdir.ts";
import { ps } from "./ps.ts";
import { read } from "./read.ts";
import { readOutput } from "./read-output.ts";
import { rm } from "./rm.ts";
import type { Tool } from "./tool.ts";
import { tree } from "./tree.ts";
import { write } from "./write.ts";

/** What agents can be granted, in the order in which models see it. */
export const BUILTINS: Tool[] = [
  read,
  write,
  edit,
  listdir,
  glob,
  grep,
  bash,
  diff,
  tree,
  find,
  chmod,
  mkdir,
  rm,
  gitStatus,
  gitDiff,
  gitLog,
  gitShow,
  gitBlame,
  gitAdd,
  gitCommit,
  env,
  ps,
  readOutput,
];

/** These open the workspace's files themselves, and so run where it is. */
export const FILE_TOOLS: Tool[] = [
  read,
  write,
  edit,
  listdir,
  glob,
  grep,
  diff,
  tree,
  find,
  chmod,
  mkdir,
  rm,
];

/** These need no workspace. */
export const PLACELESS: Tool[] = [readOutput, loadSkill];

/** What the registry or the gate adds by itself. */
export const AUXILIARY: Tool[] = [loadSkill];
