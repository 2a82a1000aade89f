import { closeSync } from "node:fs";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { Capture, PAGE_BYTES } from "../output/capture.ts";
import { readLines } from "./read.ts";
import { patternSchema, startSearch } from "./ripgrep.ts";
import { captured, countSchema, defineTool } from "./tool.ts";

export const readOutput = defineTool({
  name: "read_output",
  description: "Page or search a result that was cut, by the id that it gave.",
  effect: Effect.READ,
  spawns: true,
  input: z
    .strictObject({
      id: z.string().max(64),
      start: countSchema.optional().describe("The first line."),
      pattern: patternSchema.optional().describe("Instead, a regular expression. Gives line:text."),
    })
    .refine(({ start = 1, pattern }) => start === 1 || !pattern, "Give either start or pattern"),
  async run({ id, start = 1, pattern }, { outputs, workspaceId, ripgrep, signal }) {
    if (pattern) {
      const query = { program: await ripgrep(), pattern, lineBytesMax: PAGE_BYTES, signal };
      // Not stored, or searching an output could push it out.
      const found = new Capture();
      await startSearch([{ label: "", fd: outputs.open({ workspaceId }, id).fd }], query)(found);
      return captured(
        found,
        "No matches.",
        found.cutFromBytes ? "\n[Narrow the pattern to see the rest.]" : "",
      );
    }
    const file = outputs.open({ workspaceId }, id);
    try {
      return await readLines(file, id, { first: start, last: Infinity, signal });
    } finally {
      closeSync(file.fd);
    }
  },
});
