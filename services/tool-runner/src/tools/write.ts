import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { type Change, currentBytes, describeChange, requireUnredacted } from "../workspace/change.ts";
import { replaceFile } from "../workspace/replace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { defineTool, pathSchema } from "./tool.ts";

export const write = defineTool({
  name: "write",
  description: "Create or overwrite a file in the workspace, making its folders if need be.",
  effect: Effect.WORKSPACE,
  input: z.strictObject({
    path: pathSchema
      .refine((path) => !path.endsWith("/"), "Name a file, not a folder")
      .describe("Relative to the workspace."),
    content: z.string().describe("The whole content of the file."),
  }),
  async run(input, { workspace }) {
    const { located, after } = plan(workspace, input);
    replaceFile(workspace, located, after);
    return `Wrote ${after.length} bytes to ${input.path}.`;
  },
  preview(input, { workspace }) {
    const { diff, basis } = describeChange(workspace, plan(workspace, input));
    return { text: diff, basis, isError: false, interrupted: false };
  },
});

function plan(workspace: Workspace, { path, content }: { path: string; content: string }): Change {
  const located = workspace.locate(path);
  const change = { located, before: currentBytes(workspace, located), after: Buffer.from(content) };
  requireUnredacted(workspace, change);
  return change;
}
