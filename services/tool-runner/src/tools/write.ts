import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { replaceFile } from "../workspace/replace.ts";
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
  async run({ path, content }, { workspace }) {
    const bytes = Buffer.from(content);
    replaceFile(workspace, workspace.locate(path), bytes);
    return `Wrote ${bytes.length} bytes to ${path}.`;
  },
});
