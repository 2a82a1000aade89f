import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { type Entry, walk } from "../workspace/walk.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

export const MARKS: Record<Entry["kind"], string> = {
  file: "",
  folder: "/",
  link: " (link)",
  special: " (pipe, socket or device)",
  unreadable: "/ (unreadable)",
};

export const listdir = defineTool({
  name: "listdir",
  description: "List a folder in the workspace, one path a line. Folders end in a slash.",
  effect: Effect.READ,
  input: z.strictObject({
    path: pathSchema.default(".").describe("Relative to the workspace."),
    recursive: z.boolean().default(false).describe("Also list the folders below it."),
  }),
  async run({ path, recursive }, { workspace, capture, signal }) {
    const listing = capture();
    const entries = walk(workspace, workspace.locate(path), { depthMax: recursive ? Infinity : 1, signal });
    for await (const { located, kind } of entries)
      listing.addLines([workspace.nameOf(located) + MARKS[kind]]);
    return captured(listing, "The folder is empty.");
  },
});
