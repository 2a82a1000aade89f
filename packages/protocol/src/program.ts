// What passes between the operator's loop and an agent in code. It is plain data, because the code may
// have its own copy of the SDK.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export interface ToolCall {
  /** Pairs a call with its result. */
  id: string;
  name: string;
  /** Empty if the model wrote broken JSON. */
  arguments: { [key: string]: Json };
}

export interface ToolReport extends ToolCall {
  text: string;
  isError: boolean;
  /** What became of a call that is not a read: proposed, attempted, verified, denied, failed or uncertain. */
  state?: string;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  is_error?: boolean;
}

export interface ModelResponse {
  content: string;
  reasoning: string;
  tool_calls: ToolCall[];
}

/** One reply and what came of its calls. */
export interface TurnReport {
  response: ModelResponse;
  results: ToolReport[];
  /** Present if the reply, or its call to `final`, is an answer that the agent's definition accepts. */
  answer?: { text: string; output?: Json };
}

/** Where a run stands when its code is consulted. All of it comes from the journal. */
export interface View {
  run: { id: string; agent: string; requester: string; turns: number; turnsLeft: number };
  /** A person has written something that the model will get with its next request. */
  steered: boolean;
  /** `text` is what the user asked, and `context` is the dispatch's. */
  input: { text: string; context: { [key: string]: Json } };
  /** The system prompt in force. At first it is rendered from the declaration, as a Markdown agent's is. */
  system: string;
  /** All that the agent is granted. */
  tools: { name: string; description: string }[];
  /** The conversation so far, without the system prompt and without the results of the last reply's calls. */
  history(): Message[];
  /**
   * "start": the model has not been asked. "replied": it has replied, and none of its calls has run.
   * "executed": they have all been settled. "failed": it could not be asked, after the loop's own retries.
   * A `call` directive leaves the phase as it was.
   */
  phase: "start" | "replied" | "executed" | "failed";
  /** The last turn. It has no results before "executed". */
  turn?: TurnReport;
  failure?: string;
  /** As of the last checkpoint. Undefined before the first. */
  state?: Json;
  /** Since the last checkpoint, in order: the code's own calls, and the turns that reached "executed". */
  calls: ToolReport[];
  turns: TurnReport[];
}

export interface Prompt {
  /** Replaces the system prompt. */
  system?: string;
  /** Offers the model only these of the agent's tools. */
  tools?: string[];
  window?: number;
  /**
   * The whole conversation as it should be, results included. Leading system messages replace the system
   * prompt, and later ones become the user's. The loop keeps what is unchanged, and mends broken pairs.
   */
  messages?: Message[];
  /** Added as a user message. */
  note?: string;
}

export type Directive = {
  /** Makes a checkpoint. */
  state?: Json;
  /** Stored with this directive, and so exactly once. */
  commits?: Json[];
} & (
  | { next: "again" }
  /** Takes calls of the code's own through the gate. They do not join the conversation. */
  | { next: "call"; calls: Omit<ToolCall, "id">[] }
  /** In the phase "replied", the reply's calls are answered as not run. */
  | { next: "ask"; prompt?: Prompt }
  /** Only in the phase "replied". `calls` takes the place of the reply's own, which are matched by id. */
  | { next: "execute"; calls?: ToolCall[] }
  /** Ends the run. Steering that the model has not had is reported as undelivered. */
  | { next: "done"; output: Json; text?: string }
  | { next: "fail"; reason: string }
);

/** An agent in code. `advance` may be asked the same again after a crash; only its journaled directive counts. */
export interface Program {
  id: string;
  version: string;
  /** What an agent's file would say. */
  declaration: { frontMatter: { [key: string]: Json }; prompt: string };
  advance(view: View): Promise<Directive>;
}
