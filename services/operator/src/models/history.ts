// What every wire format needs of a conversation. Each repair gives the same bytes every time, so a
// request still extends the one before it.
import type { Block, ChatMessage, ToolDefinition, ToolResult } from "@watchbill/protocol";

/** Stands in for an empty reply, which providers send and then refuse to take back. */
export const NO_REPLY = "(no reply)";

export type Turn =
  { role: "assistant"; blocks: Block[] } | { role: "user"; results: ToolResult[]; texts: string[] };

/** Every provider takes these. */
const PORTABLE_ID = /^[\w-]{1,40}$/;

/** In place of a signature, these mark reasoning from the formats that have none. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;
export const RESPONSES_ITEM = "responses";

export function isBlank(text: string): boolean {
  return !/\S/.test(text);
}

/** Joins user messages that follow each other, so that results can come ahead of any text. */
export function turnsOf(messages: ChatMessage[]): Turn[] {
  const turns: Turn[] = [];
  for (const { role, blocks } of messages) {
    if (role === "assistant") {
      turns.push({ role, blocks });
      continue;
    }
    let turn = turns.at(-1);
    if (turn?.role !== "user") {
      turn = { role: "user", results: [], texts: [] };
      turns.push(turn);
    }
    for (const { kind } of blocks) {
      if (kind.case === "toolResult") turn.results.push(kind.value);
      if (kind.case === "text" && !isBlank(kind.value)) turn.texts.push(kind.value);
    }
  }
  return turns;
}

/** Replaces ids that are repeated or that a provider could refuse, as another server's or a program's may be. */
export function withPortableIds(turns: Turn[]): Turn[] {
  const used = new Set<string>();
  let open: { given: string; id: string }[] = [];
  function rename(block: Block): Block {
    if (block.kind.case !== "toolUse") return block;
    const { value } = block.kind;
    let id = value.id;
    for (let count = used.size; used.has(id) || !PORTABLE_ID.test(id); count++) id = `call_n${count}`;
    used.add(id);
    open.push({ given: value.id, id });
    return id === value.id ? block : { ...block, kind: { case: "toolUse", value: { ...value, id } } };
  }
  function answer(result: ToolResult): ToolResult {
    const call = open.find(({ given }) => given === result.id);
    open = open.filter((other) => other !== call);
    return call ? { ...result, id: call.id } : result;
  }
  return turns.map((turn) => {
    if (turn.role === "user") return { ...turn, results: turn.results.map(answer) };
    open = [];
    return { ...turn, blocks: turn.blocks.map(rename) };
  });
}

export function resultText({ text }: ToolResult): string {
  return isBlank(text) ? "(no output)" : text;
}

/** A model can make up a name that its provider refuses to take back. */
export function callName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "_";
}

/** Undefined for anything but a JSON object, which servers refuse in a past call. */
export function parseArguments(json: string): object | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

const schemas = new WeakMap<ToolDefinition, { type: "object" }>();

export function schemaOf(tool: ToolDefinition): { type: "object" } {
  const known = schemas.get(tool);
  if (known) return known;
  const schema = { ...parseArguments(tool.inputSchema), type: "object" as const };
  schemas.set(tool, schema);
  return schema;
}
