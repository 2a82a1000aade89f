import { relative } from "node:path";
import { Effect } from "@watchbill/protocol";
import picomatch from "picomatch";
import { z } from "zod";
import { matching } from "../workspace/matching.ts";
import { type Entry, walk } from "../workspace/walk.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

/** The leading folders that hold no wildcard. */
const BASE = /^(?:[^*?[{(!\\/]*\/)*/;

export const glob = defineTool({
  name: "glob",
  description: "Find files in the workspace by name, one path a line.",
  effect: Effect.READ,
  input: z.strictObject({
    pattern: pathSchema.describe("Such as **/*.log or config/*.{yaml,json}. Only ** crosses folders."),
  }),
  async run({ pattern }, { workspace, capture, signal }) {
    const base = BASE.exec(pattern)?.[0] ?? "";
    const rest = pattern.slice(base.length) || "*";
    const folder = workspace.locate(base);
    const matches = picomatch(rest, { dot: true });
    const depthMax = rest.includes("**") ? Infinity : rest.split("/").length;
    const found = capture();
    const wanted = ({ kind, located }: Entry): boolean =>
      (kind === "file" || kind === "link") && matches(relative(folder, located));
    for await (const batch of matching(walk(workspace, folder, { depthMax, signal }), wanted))
      found.addLines(batch.map(({ located }) => workspace.nameOf(located)));
    return captured(found, "No files match.");
  },
});
