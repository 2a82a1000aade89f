import { expect } from "vitest";
import { eventually } from "./cluster.ts";

/** Gives the run once it has ended. */
export const ended = (install, id) =>
  eventually(async () => {
    const run = await install.api(`runs/${id}`);
    expect(run.status, JSON.stringify(run)).toMatch(/completed|failed|cancelled/);
    return run;
  });

export const dispatch = (install, agentID, id) =>
  install.api("runs", { id, agentID, messages: [{ role: "user", content: JSON.stringify({ run: id }) }] });

/** Keeps this many clerks at work during some trouble, and gives all their runs. */
export async function underLoad(install, clerks, trouble) {
  const runs = [];
  let begun = 0;
  let over = false;
  async function work() {
    while (!over) {
      const id = `load-${begun++}`;
      await dispatch(install, "clerk", id);
      runs.push(await ended(install, id));
    }
  }
  /** Waits until more runs have ended than can have been under way. */
  async function flowing() {
    const goal = runs.length + clerks + 1;
    await eventually(() => expect(runs.length).toBeGreaterThanOrEqual(goal));
  }
  const parts = [() => trouble(flowing), ...Array(clerks).fill(work)];
  await Promise.all(
    parts.map((part) =>
      part().finally(() => {
        over = true;
      }),
    ),
  );
  return runs;
}
