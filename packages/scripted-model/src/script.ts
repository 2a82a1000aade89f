/** One request, as a script sees it. */
export interface Conversation {
  model: string;
  system: string;
  tools: string[];
  /** 1 for the first reply: the assistant messages so far, plus one. */
  turn: number;
  /** The first user text. */
  prompt: string;
  userTexts: string[];
  /** All so far, in order. Chat Completions has no flag for errors, so there `isError` is false. */
  results: { tool: string; arguments: unknown; text: string; isError: boolean }[];
  /** The reasoning that was sent back, in order. */
  reasoning: string[];
  /** The raw request. */
  body: unknown;
}

export interface ScriptedReply {
  /** Comes ahead of the text, and is signed where the provider signs it. */
  reasoning?: string;
  text?: string;
  /** Arguments that are a string are sent as they are, so they can be broken. */
  calls?: { tool: string; arguments: unknown }[];
  /** "context" is a reply that fills the context window. Only Anthropic tells it from "length". */
  stop?: "length" | "refusal" | "context";
  /**
   * "billing" and "overflow" are the provider's refusals for a spending limit and for a prompt that is too
   * long. "disconnect" and "stream-error" stream the text and calls, then drop the connection or send an error.
   */
  fail?:
    | { status: number; message?: string; retryAfterSeconds?: number }
    | "billing"
    | "overflow"
    | "disconnect"
    | "stream-error";
  /** By default, estimated from size and within the request's output limit. Input includes cached tokens. */
  usage?: { inputTokens: number; outputTokens: number; cacheReadTokens?: number; cacheWriteTokens?: number };
}

export type Script = (conversation: Conversation) => ScriptedReply | Promise<ScriptedReply>;
