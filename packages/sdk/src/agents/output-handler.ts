import type { Json, ModelResponse, ToolCall } from "@watchbill/protocol";
import type { Context } from "./context.ts";
import { checkOptions, oneOf } from "./options.ts";

export interface Reply extends ModelResponse {
  /** False if the agent's definition does not take this as an answer, as when it requires `final`. */
  accepted?: boolean;
  /** The structured output, once it has met the agent's schema. */
  output?: Json;
}

export type Outcome =
  | { type: "done"; output: unknown }
  | { type: "execute_tools"; calls: ToolCall[] }
  /** The model is told the reason. Without one, the loop says what the answer lacked. */
  | { type: "retry"; reason?: string }
  | { type: "fail"; reason: string };

export interface OutputHandlerOptions {
  /** A reply without calls. "continue" takes it as thinking aloud, and makes the agent require `final`. */
  onText?: "return" | "continue" | "fail";
  /** "return" ends the run with the calls as its output, and runs none of them. */
  onToolCall?: "execute" | "return" | "fail";
  /** The model could not be asked, after the loop's own retries. "retry" asks once more. */
  onFailure?: "fail" | "retry";
}

/** Decides what comes of each reply. The first value of each option is its default. */
export class LLMOutputHandler {
  readonly options: OutputHandlerOptions;

  constructor(options: OutputHandlerOptions = {}) {
    checkOptions("LLMOutputHandler", options, {
      onText: oneOf("return", "continue", "fail"),
      onToolCall: oneOf("execute", "return", "fail"),
      onFailure: oneOf("fail", "retry"),
    });
    this.options = options;
  }

  async handle(_ctx: Context, response: Reply): Promise<Outcome> {
    const { onText = "return", onToolCall = "execute" } = this.options;
    const { content, tool_calls: calls = [], accepted, output = content } = response;
    if (calls.length === 0) {
      if (onText === "fail") return { type: "fail", reason: "The model wrote text, and called no tool." };
      return onText === "continue" || accepted === false ? { type: "retry" } : { type: "done", output };
    }
    if (onToolCall === "execute" || calls.every(({ name }) => name === "final"))
      return { type: "execute_tools", calls };
    if (onToolCall === "return") return { type: "done", output: calls };
    return { type: "fail", reason: `The model called ${calls.map(({ name }) => name).join(", ")}.` };
  }

  /** `attempts` counts the failures in a row, this one included. */
  async handleFailure(
    _ctx: Context,
    { reason, attempts }: { reason: string; attempts: number },
  ): Promise<Exclude<Outcome, { type: "execute_tools" }>> {
    return this.options.onFailure === "retry" && attempts === 1
      ? { type: "retry" }
      : { type: "fail", reason };
  }
}
