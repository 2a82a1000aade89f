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
  /** The raw request. */
  body: unknown;
}

export interface ScriptedReply {
  text?: string;
  /** Arguments that are a string are sent as they are, so they can be broken. */
  calls?: { tool: string; arguments: unknown }[];
  stop?: "length" | "refusal";
  /** "disconnect" streams the text and calls, then drops the connection before the reply ends. */
  fail?: { status: number; message?: string; retryAfterSeconds?: number } | "disconnect";
  /** By default, estimated from size and within the request's output limit. */
  usage?: { inputTokens: number; outputTokens: number };
}

export type Script = (conversation: Conversation) => ScriptedReply | Promise<ScriptedReply>;
