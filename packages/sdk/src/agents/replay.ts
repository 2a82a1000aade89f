import type { Directive, Prompt, ToolCall, ToolReport, TurnReport, View } from "@watchbill/protocol";
import { type Context, contextOf } from "./context.ts";
import { canonical } from "./json.ts";

/** How long code that wants something new may take to ask again for all that it asked for before. */
const CATCH_UP_MS = 10_000;
const CALL_CHARACTERS_SHOWN = 200;

type Call = Omit<ToolCall, "id">;
type Code = (
  ctx: Context,
  turn: (prompt: Prompt) => Promise<TurnReport>,
  /** The code has been given all that the view holds, so it has never acted on what it got last. */
  isCaughtUp: () => boolean,
) => Promise<Directive>;

/** A person has written something, and the model can still be asked about it. */
export function awaitsHearing({ steered, run }: View): boolean {
  return steered && run.turnsLeft > 0;
}

function keyOf(call: Call): string {
  return `${call.name} ${canonical(call.arguments)}`;
}

function diverged(wanted: Call | undefined, missed: Call): Directive {
  const show = (call: Call): string => keyOf(call).slice(0, CALL_CHARACTERS_SHOWN);
  const reason =
    `The agent's code is not deterministic: it asked for ${wanted ? show(wanted) : "a turn"}, ` +
    `and not again for ${show(missed)}. It is run anew after each call, so keep times and random values ` +
    "in its state, or get them from a tool.";
  return { next: "fail", reason };
}

/**
 * Runs code from its start, and answers its calls and turns from the view. What the view cannot answer never
 * resolves: the code is abandoned there, and the directive asks for what it waits on.
 */
export function replay(view: View, code: Code): Promise<Directive> {
  const unclaimed = new Map<string, ToolReport[]>();
  for (const report of view.calls)
    if (!unclaimed.get(keyOf(report))?.push(report)) unclaimed.set(keyOf(report), [report]);
  const turns = [...view.turns];
  const calls: Call[] = [];
  let prompt: Prompt | undefined;
  let returned: Directive | undefined;

  return new Promise((resolve) => {
    let over = false;
    let quiet: NodeJS.Immediate | undefined;
    let patience: NodeJS.Timeout | undefined;

    function end(directive: Directive): void {
      over = true;
      clearImmediate(quiet);
      clearTimeout(patience);
      resolve(directive);
    }

    /** A call that the code did not await is still made, before what it returned counts. */
    function look(): void {
      const [missed] = [...unclaimed.values()].flat();
      if (calls.length === 0 && !prompt) {
        if (returned) end(returned);
      } else if (missed) {
        // Another branch may be behind a timer or I/O of its own.
        clearTimeout(patience);
        patience = setTimeout(() => end(diverged(calls[0], missed)), CATCH_UP_MS);
      } else end(calls.length > 0 ? { next: "call", calls } : { next: "ask", prompt });
    }

    /** By the next turn of the event loop, every branch has gone as far as the view lets it. */
    function lookSoon(): void {
      clearImmediate(quiet);
      if (!over) quiet = setImmediate(look);
    }

    function answer<T>(known: T | undefined, want: () => void): Promise<T> {
      if (over) return new Promise(() => {});
      lookSoon();
      if (known) return Promise.resolve(structuredClone(known));
      want();
      return new Promise(() => {});
    }

    const ctx = contextOf(view, (name, args) => {
      const call = { name, arguments: args };
      return answer(unclaimed.get(keyOf(call))?.shift(), () => calls.push(call));
    });
    const turn = (wanted: Prompt): Promise<TurnReport> =>
      answer(turns.shift(), () => {
        prompt ??= wanted;
      });
    const isCaughtUp = (): boolean => turns.length + [...unclaimed.values()].flat().length === 0;
    code(ctx, turn, isCaughtUp).then(
      (directive) => {
        returned = directive;
        lookSoon();
      },
      (error: unknown) =>
        end({ next: "fail", reason: error instanceof Error ? error.message : String(error) }),
    );
  });
}
