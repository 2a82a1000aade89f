import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { isFolder } from "../workspace/hold.ts";
import { refusal } from "../workspace/refusal.ts";
import { makeFolder } from "../workspace/replace.ts";
import { defineTool, pathSchema } from "./tool.ts";

export const mkdir = defineTool({
  name: "mkdir",
  description: "Make a folder, and any above it.",
  effect: Effect.WORKSPACE,
  input: z.strictObject({ path: pathSchema }),
  async run({ path }, { workspace }) {
    const located = workspace.locate(path);
    makeFolder(workspace, located);
    if (!isFolder(workspace, located)) throw refusal(path, "is already a file. Choose another name.");
    return `The folder ${path} is there.`;
  },
});
