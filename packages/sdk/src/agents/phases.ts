import type { Directive, Message, ToolCall, TurnReport, View } from "@watchbill/protocol";
import type { Context } from "./context.ts";
import { type BuiltPrompt, changeFrom, checkPrompt, messageOf, withLastResults } from "./conversation.ts";
import type { FollowupPromptBuilder } from "./followup-prompt.ts";
import type { InitialPromptBuilder } from "./initial-prompt.ts";
import { asJson, canonical } from "./json.ts";
import type { LLMOutputHandler, Outcome } from "./output-handler.ts";
import { chain, type Processor } from "./processors.ts";
import { awaitsHearing } from "./replay.ts";

export interface Builders {
  initialPrompt: InitialPromptBuilder;
  llmOutputHandler: LLMOutputHandler;
  followupPrompt: FollowupPromptBuilder;
  processors: Processor[];
}

function checkCalls(calls: ToolCall[]): ToolCall[] {
  if (Array.isArray(calls) && calls.every((call) => typeof call?.name === "string"))
    return asJson(calls, "calls") as unknown as ToolCall[];
  throw new TypeError("The calls to execute must be a list of {id, name, arguments}.");
}

/** What the builders make of one phase. Its state counts the model's failures in a row. */
export async function directPhase(builders: Builders, view: View, ctx: Context): Promise<Directive> {
  const { initialPrompt, llmOutputHandler, followupPrompt, processors } = builders;
  const through = chain(processors, ctx);
  const { response, results = [], answer }: Partial<TurnReport> = view.turn ?? {};
  const answered = answer?.output === undefined ? answer?.text : answer.output;
  // A request that failed has put them in the history already.
  const owed = view.phase === "executed" ? results : [];
  const standing = (): Message[] => [...view.history(), ...owed.map(messageOf)];

  async function ask(built: BuiltPrompt): Promise<Directive> {
    const wanted = checkPrompt(await through("beforePrompt", checkPrompt(built)));
    return { next: "ask", prompt: changeFrom({ system: view.system, messages: standing() }, wanted) };
  }

  async function finish(given: unknown): Promise<Directive> {
    const output = asJson(await through("beforeOutput", asJson(given ?? null, "output")), "output");
    const own = typeof output === "string" ? output : undefined;
    return { next: "done", output, text: canonical(output) === canonical(answered) ? answer?.text : own };
  }

  async function follow(outcome: Outcome): Promise<Directive> {
    if (outcome?.type === "done")
      return awaitsHearing(view) ? ask({ messages: standing() }) : finish(outcome.output);
    if (outcome?.type === "fail") return { next: "fail", reason: String(outcome.reason) };
    if (outcome?.type === "retry") {
      const content = `Try again. The reason: ${outcome.reason}`;
      return ask({ messages: outcome.reason ? [...standing(), { role: "user", content }] : standing() });
    }
    if (outcome?.type !== "execute_tools" || view.phase !== "replied")
      throw new TypeError(
        'The handler must return a type: "done", "retry", "fail" or, for a reply, "execute_tools".',
      );
    const calls = checkCalls(await through("beforeCalls", checkCalls(outcome.calls)));
    return canonical(calls) === canonical(response?.tool_calls)
      ? { next: "execute" }
      : { next: "execute", calls };
  }

  if (view.phase === "failed") {
    const attempts = Number(view.state ?? 0) + 1;
    const failure = { reason: view.failure ?? "The model failed.", attempts };
    return { ...(await follow(await llmOutputHandler.handleFailure(ctx, failure))), state: attempts };
  }
  const checkpoint = async (directive: Promise<Directive>): Promise<Directive> => ({
    ...(await directive),
    state: 0,
  });
  if (view.phase === "start" || !response) {
    // The run that this one follows up may have ended before its last results were processed.
    const history = await withLastResults(ctx.history(), async (left) =>
      followupPrompt.shown(await through("afterResults", left)),
    );
    const resumed = { ...ctx, history: () => structuredClone(history) };
    return checkpoint(ask(await initialPrompt.build(resumed, ctx.input)));
  }
  if (view.phase === "replied") {
    const reply = await through("afterReply", {
      ...response,
      accepted: Boolean(answer),
      output: answer?.output,
    });
    return checkpoint(follow(await llmOutputHandler.handle(ctx, reply)));
  }
  const processed = await through("afterResults", results);
  return checkpoint(
    answer && !awaitsHearing(view)
      ? finish(answered)
      : ask(await followupPrompt.build(ctx, ctx.history(), processed)),
  );
}
