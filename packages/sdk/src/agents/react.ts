import type { Json } from "@watchbill/protocol";
import { type Behavior, TURN, type TurnOptions } from "./agent.ts";
import { final, type Traits } from "./declaration.ts";
import { checkOptions } from "./options.ts";

/** The transcript is the journal's, so the state stays this small. */
export interface ReactState {
  /** What the model gave to `final`: its structured output, or else its text. Null until then. */
  final: Json;
}

export interface React extends Behavior<ReactState> {
  /** Unset, so the deployment's mode applies. */
  mode: Traits["mode"];
  tools: { final: typeof final };
}

/** Reason, act, observe: a step is one turn, and only a call to `final` ends the run. */
export function react(options: Omit<TurnOptions, "note"> = {}): React {
  checkOptions("react()", options, TURN);
  const tools = options.tools && [...new Set([...options.tools, final.name])];
  return {
    mode: undefined,
    tools: { final },
    init: () => ({ final: null }),
    async step(_, ctx) {
      if (!ctx.tools.available().includes(final.name))
        throw new TypeError("react() ends only through final. Spread its tools into the agent's.");
      const { answer } = await ctx.turn({ ...options, tools });
      if (!answer) return { state: { final: null }, done: false };
      return { state: { final: answer.output === undefined ? answer.text : answer.output }, done: true };
    },
    output: (state) => state.final,
  };
}
