import { basename } from "node:path";
import { Effect } from "@watchbill/protocol";
import picomatch from "picomatch";
import { z } from "zod";
import { matching } from "../workspace/matching.ts";
import { type Entry, walk } from "../workspace/walk.ts";
import { MARKS } from "./listdir.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

const KINDS: Record<string, Entry["kind"][]> = { f: ["file"], d: ["folder", "unreadable"], l: ["link"] };

export const find = defineTool({
  name: "find",
  description: "Find paths at any depth below a folder, by name or type.",
  effect: Effect.READ,
  input: z.strictObject({
    path: pathSchema.default("."),
    name: pathSchema.optional().describe("Such as *.log."),
    type: z.enum(["f", "d", "l", "file", "directory", "link"]).optional(),
  }),
  async run({ path, name, type }, { workspace, capture, signal }) {
    const isNamed = picomatch(name ?? "*", { dot: true });
    const kinds = KINDS[type?.charAt(0) ?? ""];
    const wanted = ({ located, kind }: Entry): boolean =>
      (kinds?.includes(kind) ?? true) && isNamed(basename(located));
    const found = capture();
    const entries = walk(workspace, workspace.locate(path), { depthMax: Infinity, signal });
    for await (const batch of matching(entries, wanted))
      found.addLines(batch.map(({ located, kind }) => workspace.nameOf(located) + MARKS[kind]));
    return captured(found, "Nothing matches.");
  },
});
