import type { Json, ToolCall, ToolReport } from "@watchbill/protocol";
import type { Context } from "./context.ts";
import type { BuiltPrompt } from "./conversation.ts";
import { callable } from "./options.ts";
import type { Reply } from "./output-handler.ts";

interface Points {
  beforePrompt: BuiltPrompt;
  /** What the handler sees. The transcript keeps what the model wrote. */
  afterReply: Reply;
  beforeCalls: ToolCall[];
  afterResults: ToolReport[];
  beforeOutput: Json;
}

type Process<Value> = (ctx: Context, value: Value) => Value | undefined | Promise<Value | undefined>;

/** Each method returns a replacement, or undefined to keep the value. To fail the run, it throws. */
export type Processor = { [Point in keyof Points]?: Process<Points[Point]> };

export const POINTS = {
  beforePrompt: callable,
  afterReply: callable,
  beforeCalls: callable,
  afterResults: callable,
  beforeOutput: callable,
};

export type Through = <Point extends keyof Points>(
  point: Point,
  value: Points[Point],
) => Promise<Points[Point]>;

/** Passes a value through the processors in their order. They get a copy, so changes in place count too. */
export function chain(processors: Processor[], ctx: Context): Through {
  return async (point, given) => {
    let value = structuredClone(given);
    for (const processor of processors) {
      const replacement = await processor[point]?.(ctx, value);
      if (replacement !== undefined) value = replacement;
    }
    return value;
  };
}
