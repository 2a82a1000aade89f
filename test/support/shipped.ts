import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { until } from "./command.ts";
import { deploy, dispatch } from "./deployment.ts";
import { writeFiles } from "./folders.ts";
import { calls, plays } from "./model.ts";

export const SHIPPED = fileURLToPath(new URL("../../spaces", import.meta.url));

/** The shipped spaces on the real system. `parts` holds each agent's replies, by its name. */
export async function deployShipped(files = {}) {
  const parts = {};
  let steps = [];
  let told = [];
  let runs = 0;
  const script = (conversation) => {
    if (conversation.prompt !== "Use your tools.") return plays(parts)(conversation);
    told = conversation.results.map(({ text }) => text.trim());
    const step = steps[conversation.turn - 1];
    return step ? calls(step) : { text: "Done." };
  };
  const system = await deploy({ spaces: SHIPPED, script, files });

  async function start(agent, content, more = {}) {
    const id = `run-${++runs}`;
    await system.publish(dispatch(agent, id, { messages: [{ role: "user", content }], ...more }));
    return id;
  }

  /** Approves all that a run asks for, until it has completed. */
  async function approved(id) {
    const run = await until(async () => {
      const run = await system.get(id);
      for (const approval of run.approvals ?? []) await system.approve(approval.id);
      return ["completed", "failed"].includes(run.status) && run;
    });
    expect(run).toMatchObject({ status: "completed" });
    return run;
  }

  /** Has an agent make these calls, one a turn, and gives what each told it. */
  async function use(agent, ...list) {
    steps = list;
    await approved(await start(agent, "Use your tools."));
    return told;
  }

  function git(...args) {
    const env = { PATH: process.env.PATH, GIT_COMMITTER_DATE: "2026-03-01T10:55:00+01:00" };
    return execFileSync("git", args, { cwd: system.workspace, env, encoding: "utf8" });
  }

  function commit(message, changed = {}) {
    writeFiles(system.workspace, changed);
    git("-c", "init.defaultBranch=main", "init", "-q");
    git("config", "user.name", "Ada");
    git("config", "user.email", "ada@example.com");
    git("add", ".");
    git("commit", "-qm", message);
  }

  const file = (path) => readFileSync(join(system.workspace, path), "utf8");
  return { ...system, parts, start, approved, use, git, commit, file };
}
