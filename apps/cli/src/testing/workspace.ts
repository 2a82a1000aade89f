import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Written } from "./format.ts";

function writeAll(workspace: string, files: Written["files"]): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, name)), { recursive: true });
    writeFileSync(join(workspace, name), content);
  }
}

/** Empties the folder, makes the scenario's commits, and leaves its files uncommitted on top. */
export function furnish(workspace: string, { commits, files }: Written): void {
  rmSync(workspace, { recursive: true, force: true });
  mkdirSync(workspace);
  function git(args: string[], date?: string): void {
    const env = {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_AUTHOR_DATE: date,
      GIT_COMMITTER_DATE: date,
    };
    execFileSync("git", args, { cwd: workspace, env, stdio: "pipe" });
  }
  if (commits.length > 0) {
    git(["-c", "init.defaultBranch=main", "init", "-q"]);
    git(["config", "user.name", "Test"]);
    git(["config", "user.email", "test@example.com"]);
  }
  for (const commit of commits) {
    writeAll(workspace, commit.files);
    git(["add", "--force", "."]);
    git(["commit", "--allow-empty", "-qm", commit.message], commit.date);
  }
  writeAll(workspace, files);
}

/** Nothing for what is not a file, or for a link that an agent has pointed out of the workspace. */
export function textIn(workspace: string, name: string): string | undefined {
  const path = join(workspace, name);
  const found =
    statSync(path, { throwIfNoEntry: false })?.isFile() && realpathSync(path).startsWith(workspace + sep);
  return found ? readFileSync(path, "utf8") : undefined;
}
