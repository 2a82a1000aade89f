import type { ServiceContext } from "@watchbill/platform";
import { ActionState, addresses, BatchSchema, type Run } from "@watchbill/protocol";
import { isCancelled } from "./cancels.ts";
import { readDecision } from "./decisions.ts";
import { describeAction, describeRun, inCallOrder } from "./describe.ts";
import { Journal } from "./journal.ts";
import { addUsage, NO_USAGE } from "./spend.ts";
import { awaitsPerson } from "./state.ts";

type Context = Pick<ServiceContext, "store" | "bus">;

/** The run's result, if it has one. */
export async function readResult({ store }: Context, runId: string): Promise<Run | undefined> {
  const last = (await store.last(addresses.record("run", runId), BatchSchema))?.value.entries.at(-1)?.kind;
  return last?.case === "finished" ? last.value.run : undefined;
}

/** A run as it stands. It is `waiting` when nothing in it or below it can move until a person decides. */
export async function viewRun(context: Context, runId: string): Promise<Run | undefined> {
  const result = await readResult(context, runId);
  if (result) return result;
  const journal = await Journal.load(context, runId);
  if (!journal) return undefined;
  const { run } = journal;
  if (run.finished) return run.finished.run;

  const asked = run.calls.filter(awaitsPerson);
  const delegated = run.calls.filter((call) => call.delegated && !call.outcome);
  const [decisions, cancelled, views] = await Promise.all([
    Promise.all(asked.map(({ id }) => readDecision(context.store, id))),
    asked.length > 0 && isCancelled(context.store, runId),
    Promise.all(delegated.map(({ id }) => viewRun(context, id))),
  ]);
  const pending = asked.filter((_, at) => !decisions[at] && !cancelled);
  const children = views.filter((view) => view !== undefined);
  const questions = run.calls.flatMap(({ question, outcome }) => (question && !outcome ? [question] : []));
  // A run that is parked until its provider recovers waits for nobody.
  const idle =
    run.parked &&
    pending.length + questions.length + views.length > 0 &&
    pending.length === asked.length &&
    views.every((view) => view?.status === "waiting");

  const view = describeRun(run, idle ? "waiting" : journal.owner ? "running" : "queued");
  view.children = inCallOrder([...view.children, ...children]);
  view.usage = children.reduce((sum, child) => addUsage(sum, child.usage), view.usage ?? NO_USAGE);
  view.approvals = [...pending.map((call) => call.approval), ...children.flatMap((child) => child.approvals)];
  view.questions = [...questions, ...children.flatMap((child) => child.questions)];
  view.actions.push(
    ...asked.map((call) =>
      describeAction(run, call, { state: ActionState.PROPOSED, rule: call.approval.rule, decidedBy: "" }),
    ),
    ...children.flatMap((child) => child.actions),
  );
  return view;
}
