import type { Directive, Json, Prompt, TurnReport, View } from "@watchbill/protocol";
import type { Context, Input } from "./context.ts";
import { type Agent, declare, kebab, TRAITS, type Traits } from "./declaration.ts";
import { asJson } from "./json.ts";
import { callable, checkOptions, count, names, text } from "./options.ts";
import { awaitsHearing, replay } from "./replay.ts";

/** Each of these stands until a later turn gives it again. */
export interface TurnOptions {
  /** Follows the agent's own system prompt. */
  system?: string;
  /** Which of the agent's tools the model is offered. */
  tools?: string[];
  window?: number;
  /** Said to the model as the user, in this turn only. */
  note?: string;
}

export interface StepContext extends Context {
  /** One reply of the model, and the results of its calls. */
  turn(options?: TurnOptions): Promise<TurnReport>;
  /** Stores an outcome with the step's checkpoint: once, and only if the step returns. */
  commit(value: unknown): Promise<void>;
}

export interface Behavior<State> {
  init(input: Input, ctx: Context): State | Promise<State>;
  step(state: State, ctx: StepContext): Step<State> | Promise<Step<State>>;
  output(state: State): unknown;
}

export interface Step<State> {
  state: State;
  done: boolean;
}

export interface AgentOptions<State> extends Traits, Behavior<State> {
  id: string;
  version: string;
  /** As the body of an agent's file. */
  system?: string;
}

type Checkpoint = {
  state: Json;
  /** What the step in progress has had so far. Stored so that an answer once withheld stays withheld. */
  had?: Pick<View, "calls" | "turns">;
};

export const TURN = { system: text, tools: names, window: count };

const [OPEN, CLOSE] = ["\n\n<instructions>\n", "\n</instructions>"];

/**
 * Takes the place of what an earlier turn added, even in the run that this one follows up. The default
 * instructions stay, since they tell the model not to obey what tools return.
 */
function instructed(system: string, instructions: string): string {
  const own = system.endsWith(CLOSE) ? system.slice(0, system.lastIndexOf(OPEN)) : system;
  return own + OPEN + instructions + CLOSE;
}

function promptOf(options: TurnOptions, view: View, declared: string[]): Prompt {
  checkOptions("ctx.turn()", options, { ...TURN, note: text });
  const granted = view.tools.map(({ name }) => name);
  // A tool that is declared may still be withheld, as by an ancestor's blockedTools.
  const unknown = options.tools?.find((name) => !granted.includes(name) && !declared.includes(name));
  if (unknown) throw new TypeError(`ctx.turn(): the agent has no tool "${unknown}". Add it to its tools.`);
  const system = options.system ? instructed(view.system, options.system) : view.system;
  return {
    ...options,
    system: system === view.system ? undefined : system,
    tools: options.tools?.filter((name) => granted.includes(name)),
  };
}

/** An agent as a state machine. The state is stored after `init` and after each step. */
export function agent<State>(options: AgentOptions<State>): Agent {
  const behavior = { init: callable, step: callable, output: callable };
  const checks = { id: kebab, version: text, system: text, ...behavior, ...TRAITS };
  checkOptions("agent()", options, checks, ["id", "version", ...Object.keys(behavior)]);
  const { id, version, system = "", init, step, output, ...traits } = options;
  const { frontMatter, tools } = declare("agent()", id, traits);
  const declared = (frontMatter.tools ?? []) as string[];

  async function finish(state: Json): Promise<{ next: "done"; output: Json; text?: string }> {
    const value = asJson((await output(structuredClone(state) as State)) ?? null, "output");
    return { next: "done", output: value, text: typeof value === "string" ? value : undefined };
  }

  function begin(view: View): Promise<Directive> {
    return replay(view, async (ctx) => {
      const state = asJson((await init(ctx.input, ctx)) ?? null, "state");
      return { next: "again", state: { state } };
    });
  }

  async function takeStep(given: View, { state, had }: Checkpoint): Promise<Directive> {
    const calls = [...(had?.calls ?? []), ...given.calls];
    const turns = [...(had?.turns ?? []), ...given.turns];
    const view = { ...given, calls, turns };
    let withheld = false;
    const directive = await replay(view, async (ctx, turn, isCaughtUp) => {
      const commits: Json[] = [];
      const next = await step(structuredClone(state) as State, {
        ...ctx,
        turn(asked = {}) {
          const report = turn(promptOf(asked, view, declared));
          // An answer that the step has acted on stands, or the step would repeat its effects.
          if (!awaitsHearing(view) || !isCaughtUp()) return report;
          return report.then(({ answer, ...rest }) => {
            withheld ||= answer !== undefined;
            return rest;
          });
        },
        commit(value) {
          commits.push(asJson(value, "The committed value"));
          return Promise.resolve();
        },
      });
      if (typeof next?.done !== "boolean")
        throw new TypeError("step must return {state, done}, where done is true or false.");
      const saved = { state: asJson(next.state ?? null, "state") };
      if (!next.done) return { next: "again", state: saved, commits };
      return { ...(await finish(saved.state)), state: saved, commits };
    });
    if (!withheld || (directive.next !== "call" && directive.next !== "ask")) return directive;
    const seen = turns.map((one) => (one === turns.at(-1) ? { ...one, answer: undefined } : one));
    return { next: "again", state: asJson({ state, had: { calls, turns: seen } }, "state") };
  }

  async function advance(view: View): Promise<Directive> {
    const checkpoint = view.state as Checkpoint | undefined;
    if (view.phase === "failed") return { next: "fail", reason: view.failure ?? "The model failed." };
    if (view.phase === "replied") return { next: "execute" };
    return checkpoint ? takeStep(view, checkpoint) : begin(view);
  }

  return { id, version, declaration: { frontMatter, prompt: system }, tools, advance };
}
