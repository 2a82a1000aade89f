import { lstatSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Effect, messageOf } from "@watchbill/protocol";
import { z } from "zod";
import { Capture } from "../output/capture.ts";
import { basisOf } from "../workspace/basis.ts";
import { MOUNT } from "../workspace/paths.ts";
import { refusal } from "../workspace/refusal.ts";
import { remove } from "../workspace/remove.ts";
import { inFolderOf } from "../workspace/replace.ts";
import { walk } from "../workspace/walk.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { MARKS } from "./listdir.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

const input = z.strictObject({ path: pathSchema, recursive: z.boolean().default(false) });

export const rm = defineTool({
  name: "rm",
  description: "Remove a file or link or, with recursive, a folder and all in it.",
  effect: Effect.WORKSPACE,
  input,
  async run(given, { workspace, signal }) {
    let count = 0;
    try {
      for await (const _ of remove(workspace, plan(workspace, given).located, signal)) count++;
    } catch (error) {
      if (count === 0) throw error;
      const text = `Stopped after removing ${count} of its paths. ${messageOf(error)}`;
      return { text, isError: true, interrupted: false };
    }
    return `Removed ${given.path}${count > 1 ? ` and ${count - 1} more in it` : ""}.`;
  },
  async preview(given, { workspace, signal }) {
    const { located, stats } = plan(workspace, given);
    const listing = new Capture();
    let basis = "";
    const list = (line: string): void => {
      listing.addLines([line]);
      basis = basisOf(basis + line);
    };
    list(`Removes ${workspace.nameOf(located)}${stats.isDirectory() ? "/" : ""}`);
    if (stats.isDirectory()) {
      for await (const entry of walk(workspace, located, { depthMax: Infinity, signal }))
        list(workspace.nameOf(entry.located) + MARKS[entry.kind]);
    }
    return { ...captured(listing, ""), basis };
  },
});

function plan(
  workspace: Workspace,
  { path, recursive }: z.infer<typeof input>,
): { located: string; stats: Stats } {
  // The last step is not followed: a link goes, and not what it points to.
  const located = [MOUNT, workspace.root].includes(join(path, "."))
    ? workspace.root
    : join(workspace.locate(dirname(path)), basename(path));
  if (located === workspace.root) throw refusal(path, "is the workspace itself. Name what is in it.");
  workspace.checkWhole(located, path);
  const stats = inFolderOf(workspace, located, (target) => lstatSync(target));
  if (stats.isDirectory() && !recursive) throw refusal(path, "is a folder. Set recursive to remove it.");
  return { located, stats };
}
