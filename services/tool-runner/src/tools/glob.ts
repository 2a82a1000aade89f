import { relative } from "node:path";
import { runInNewContext } from "node:vm";
import { Effect, Fault } from "@watchbill/protocol";
import picomatch from "picomatch";
import { z } from "zod";
import { Capture } from "../output/capture.ts";
import { inBatches, walk } from "../workspace/walk.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

const BATCH_PATHS = 1000;
const BATCH_MS_MAX = 1000;
/** The leading folders that hold no wildcard. */
const BASE = /^(?:[^*?[{(!\\/]*\/)*/;

export const glob = defineTool({
  name: "glob",
  description: "Find files in the workspace by name, one path a line.",
  effect: Effect.READ,
  input: z.strictObject({
    pattern: pathSchema.describe("Such as **/*.log or config/*.{yaml,json}. Only ** crosses folders."),
  }),
  async run({ pattern }, { workspace, signal }) {
    const base = BASE.exec(pattern)?.[0] ?? "";
    const rest = pattern.slice(base.length) || "*";
    const folder = workspace.locate(base);
    const matches = picomatch(rest, { dot: true });
    const depthMax = rest.includes("**") ? Infinity : rest.split("/").length;
    const found = new Capture();
    for await (const batch of inBatches(walk(workspace, folder, { depthMax, signal }), BATCH_PATHS)) {
      const files = batch.filter(({ kind }) => kind === "file" || kind === "link");
      const matching = promptly(() => files.filter(({ located }) => matches(relative(folder, located))));
      found.addLines(matching.map(({ located }) => workspace.nameOf(located)));
    }
    return captured(found, "No files match.");
  },
});

/** A pattern with many stars can backtrack for years, and only a script's timeout interrupts that. */
function promptly<T>(work: () => T): T {
  try {
    return runInNewContext("work()", { work }, { timeout: BATCH_MS_MAX });
  } catch (cause) {
    throw new Fault("INVALID_REQUEST", "The pattern takes too long to match. Use fewer wildcards.", {
      cause,
    });
  }
}
