import type { Block, Reasoning, ToolUse, Usage } from "@watchbill/protocol";

// Literals, because protobuf's `create` works by reflection and these are built on every turn.

export function textBlock(value: string): Block {
  return { $typeName: "watchbill.v1.Block", phase: "", kind: { case: "text", value } };
}

export function reasoningBlock({ text = "", signature = "", redacted = "" }: Partial<Reasoning>): Block {
  const value: Reasoning = { $typeName: "watchbill.v1.Reasoning", text, signature, redacted };
  return { $typeName: "watchbill.v1.Block", phase: "", kind: { case: "reasoning", value } };
}

export function callBlock(id: string, name: string, json: string): Block {
  // A call without arguments streams none at all.
  const value: ToolUse = { $typeName: "watchbill.v1.ToolUse", id, name, arguments: json || "{}" };
  return { $typeName: "watchbill.v1.Block", phase: "", kind: { case: "toolUse", value } };
}

/** Undefined unless every count is sound: a budget must not take in a negative number or NaN. */
export function usageOf(counts: Omit<Usage, "$typeName" | "$unknown" | "costUsd">): Usage | undefined {
  const sound = Object.values(counts).every((count) => Number.isFinite(count) && count >= 0);
  return sound ? { $typeName: "watchbill.v1.Usage", ...counts } : undefined;
}
