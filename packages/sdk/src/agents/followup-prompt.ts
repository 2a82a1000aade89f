import type { Message, ToolReport } from "@watchbill/protocol";
import type { Context } from "./context.ts";
import { type BuiltPrompt, messageOf } from "./conversation.ts";
import { checkOptions, count, flag } from "./options.ts";

export interface FollowupPromptOptions {
  /** If false, the model learns only whether each call failed. Default: true. */
  includeLastToolResult?: boolean;
  /** Keeps only this many of the last replies, with their results. What the user said always stays. */
  maxHistoryTurns?: number;
}

function lastTurns(history: Message[], turns: number): Message[] {
  const first = history.flatMap(({ role }, index) => (role === "assistant" ? [index] : [])).at(-turns) ?? 0;
  return history.filter(({ role }, index) => index >= first || role === "user");
}

function withheld(result: ToolReport): ToolReport {
  const outcome = result.state ?? (result.isError ? "failed" : "done");
  return { ...result, text: `The call's state is: ${outcome}. Its result is not shown.` };
}

/** Builds each request that follows tool calls. */
export class FollowupPromptBuilder {
  readonly options: FollowupPromptOptions;

  constructor(options: FollowupPromptOptions = {}) {
    checkOptions("FollowupPromptBuilder", options, { includeLastToolResult: flag, maxHistoryTurns: count });
    this.options = options;
  }

  /** The results as the model may see them. */
  shown(results: ToolReport[]): ToolReport[] {
    return this.options.includeLastToolResult === false ? results.map(withheld) : results;
  }

  /** `history` ends with the reply that made the calls. */
  async build(_ctx: Context, history: Message[], toolResults: ToolReport[]): Promise<BuiltPrompt> {
    const { maxHistoryTurns } = this.options;
    const results = this.shown(toolResults);
    const kept = maxHistoryTurns ? lastTurns(history, maxHistoryTurns) : history;
    return { messages: [...kept, ...results.map(messageOf)] };
  }
}
