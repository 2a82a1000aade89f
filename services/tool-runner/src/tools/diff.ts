import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { unifiedDiff, wholeFile } from "../workspace/change.ts";
import { refusal } from "../workspace/refusal.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { captured, defineTool, pathSchema } from "./tool.ts";

export const diff = defineTool({
  name: "diff",
  description: "Compare two files, as a unified diff.",
  effect: Effect.READ,
  input: z.strictObject({ file1: pathSchema, file2: pathSchema }),
  async run({ file1, file2 }, { workspace, capture }) {
    const [before, after] = [load(workspace, file1), load(workspace, file2)];
    if (before.equals(after)) return "The files are the same.";
    if (before.includes(0) || after.includes(0)) return "The files differ, and are not both text.";
    const text = unifiedDiff({ name: file1, text: `${before}` }, { name: file2, text: `${after}` });
    if (text === undefined) throw refusal(file2, "differs too much to compare here. Use diff in bash.");
    const output = capture();
    output.add(Buffer.from(text));
    return captured(output, "");
  },
});

function load(workspace: Workspace, path: string): Buffer {
  return wholeFile(workspace, workspace.locate(path), { name: path, tool: "diff", instead: "diff" });
}
