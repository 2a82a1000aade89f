import { create } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import { type Dispatch, EarlierSchema, Fault, type Started, splitName } from "@watchbill/protocol";
import { withoutReasoning } from "./conversation.ts";
import { agentOf } from "./describe.ts";
import { entry } from "./entry.ts";
import { fold } from "./fold.ts";
import { Journal } from "./journal.ts";

/** What a follow-up takes over. The prompt and the tools must stay as they were, since providers sign the history. */
export type Inheritance = Pick<
  Started,
  "catalog" | "lineage" | "messages" | "context" | "mode" | "workspaceId" | "earlier" | "persona" | "origin"
> & { labels?: Started["labels"] };

export async function inherit(
  context: Pick<ServiceContext, "store" | "bus">,
  dispatch: Dispatch,
): Promise<Inheritance> {
  const refuse = (problem: string): Fault =>
    new Fault("INVALID_REQUEST", `followUp: the run "${dispatch.followUp}" ${problem}`);
  const run = (await Journal.load(context, dispatch.followUp))?.run;
  if (!run?.briefed) throw refuse("does not exist, or never began. Leave followUp out to start afresh.");
  if (!run.finished) throw refuse("has not ended. Steer it, or wait for its result.");
  const { started, briefed } = run;
  const agent = agentOf(started);
  if (dispatch.agentId !== agent && dispatch.agentId !== splitName(agent).id)
    throw refuse(`was ${agent}'s. Give that as agentID.`);

  // Steering that is left over was reported as undelivered, and stays so.
  run.steering = [];
  // Pairs the last calls with their results, as another turn would have.
  fold(run, entry({ case: "prompted", value: {} }));
  const { catalog, lineage, context: facts, mode, workspaceId, persona, labels, origin } = started;
  const earlier = create(EarlierSchema, {
    id: started.id,
    system: briefed.system,
    messages: run.transcript.length,
  });
  // The new run begins on the agent's own model and with all its tools, so other reasoning would be refused.
  const history = run.fellBack || run.code.tools ? withoutReasoning(run.transcript) : run.transcript;
  const messages = [...history, ...dispatch.messages];
  return {
    catalog,
    lineage,
    mode,
    workspaceId,
    // The follow-up of a spawned child must not get the tools that the child was denied.
    persona,
    labels,
    origin,
    earlier,
    messages,
    context: facts || dispatch.context ? { ...facts, ...dispatch.context } : undefined,
  };
}
