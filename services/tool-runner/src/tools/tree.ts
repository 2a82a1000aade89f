import { basename, relative } from "node:path";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { walk } from "../workspace/walk.ts";
import { MARKS } from "./listdir.ts";
import { captured, countSchema, defineTool, pathSchema } from "./tool.ts";

export const tree = defineTool({
  name: "tree",
  description: "Show a folder as an indented tree.",
  effect: Effect.READ,
  input: z.strictObject({ path: pathSchema.default("."), depth: countSchema.default(3) }),
  async run({ path, depth }, { workspace, capture, signal }) {
    const [top, listing] = [workspace.locate(path), capture()];
    for await (const { located, kind } of walk(workspace, top, { depthMax: depth, signal })) {
      const indent = "  ".repeat(relative(top, located).split("/").length - 1);
      listing.addLines([indent + basename(located) + MARKS[kind]]);
    }
    return captured(listing, "The folder is empty.");
  },
});
