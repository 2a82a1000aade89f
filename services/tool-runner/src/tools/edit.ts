import { Effect, Fault } from "@watchbill/protocol";
import { z } from "zod";
import { type Change, describeChange, requireUnredacted, wholeFile } from "../workspace/change.ts";
import { requireText } from "../workspace/hold.ts";
import { replaceFile } from "../workspace/replace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { defineTool, parseInput, pathSchema } from "./tool.ts";

const EDITS_MAX = 100;

const editSchema = z.strictObject({
  oldText: z.string().min(1).describe("The exact text to replace. It must occur exactly once."),
  newText: z.string().describe("The text to put in its place."),
});

export const edit = defineTool({
  name: "edit",
  description:
    "Replace exact text in a file. Give oldText and newText, or several edits: all are made or none.",
  effect: Effect.WORKSPACE,
  input: z
    .strictObject({
      path: pathSchema.describe("Relative to the workspace."),
      ...editSchema.partial().shape,
      edits: z
        .array(editSchema)
        .min(1)
        .max(EDITS_MAX)
        .optional()
        .describe("Each sees the result of the last."),
    })
    .refine(
      ({ edits, oldText, newText }) => !edits || (oldText ?? newText) === undefined,
      "Give either oldText and newText, or edits",
    ),
  // Nothing is awaited between reading and writing, so two edits of one file cannot lose each other's change.
  async run(input, { workspace }) {
    const { located, after } = plan(workspace, input);
    replaceFile(workspace, located, after);
    const count = input.edits?.length ?? 1;
    return `Made ${count} ${count === 1 ? "edit" : "edits"} in ${input.path}.`;
  },
  // It has no basis: the text to replace must still be there, and the rest of the file is left alone.
  preview: (input, { workspace }) => ({
    text: describeChange(workspace, plan(workspace, input)).diff,
    isError: false,
    interrupted: false,
  }),
});

type Edit = z.infer<typeof editSchema>;

function plan(
  workspace: Workspace,
  { path, edits, ...single }: Partial<Edit> & { path: string; edits?: Edit[] },
): Change {
  const all = edits ?? [parseInput(editSchema, single)];
  const located = workspace.locate(path);
  const before = load(workspace, located);
  const after = all.reduce(
    (bytes, one, index) => apply(bytes, one, edits ? `edits[${index}].oldText` : "oldText"),
    before,
  );
  requireUnredacted(workspace, { located, before, after });
  return { located, before, after };
}

function load(workspace: Workspace, located: string): Buffer {
  const name = workspace.nameOf(located);
  const bytes = wholeFile(workspace, located, { name, tool: "edit", instead: "sed" });
  requireText(bytes, name);
  return bytes;
}

/** Works on bytes, so that the rest of the file stays as it is in any encoding. */
function apply(bytes: Buffer, { oldText, newText }: Edit, field: string): Buffer {
  const crlf = endsLinesWithCrlf(bytes);
  const encode = (text: string): Buffer => Buffer.from(crlf ? text.replace(/\r?\n/g, "\r\n") : text);
  const old = encode(oldText);
  const at = bytes.indexOf(old);
  if (at < 0) {
    const hint = !crlf && bytes.includes("\r\n") ? " Some of its lines end in \\r\\n." : "";
    throw unmade(`${field} is not in the file. Read the file and copy the text exactly.${hint}`);
  }
  if (bytes.includes(old, at + 1)) {
    throw unmade(`${field} occurs more than once. Include more of the text around it.`);
  }
  return Buffer.concat([bytes.subarray(0, at), encode(newText), bytes.subarray(at + old.length)]);
}

/** A file of mixed endings has no convention to keep. */
function endsLinesWithCrlf(bytes: Buffer): boolean {
  return bytes.includes("\r\n") && !/(?<!\r)\n/.test(bytes.toString("latin1"));
}

function unmade(problem: string): Fault {
  return new Fault("INVALID_REQUEST", `Nothing was changed: ${problem}`);
}
