import { create } from "@bufbuild/protobuf";
import { type CallState, Journal, type RunState, readDecision, sendWork } from "@watchbill/journal";
import {
  ActionState,
  ApprovalRequestSchema,
  addresses,
  Effect,
  failure,
  ListedSchema,
  ReceiptSchema,
  type Signed,
} from "@watchbill/protocol";
import type { Access } from "./access.ts";
import { isApproved } from "./survey.ts";

export interface Mended {
  unfinished: number;
  /** Each is a call's id and its tool. */
  pending: string[];
  uncertain: string[];
}

const MAY_HAVE_RUN = create(ReceiptSchema, {
  kind: {
    case: "outcome",
    value: {
      state: ActionState.UNCERTAIN,
      isError: true,
      text: "This run was restored from a backup, and the call may have run after that was taken. Check before doing it again.",
    },
  },
});

/** Takes the call's receipt, so that no runner starts it. False: what became of it is known. */
async function giveUp({ store }: Access, { id }: CallState): Promise<boolean> {
  const address = addresses.record("receipt", id);
  const receipt = await store.last(address, ReceiptSchema);
  if (receipt?.value.kind.case === "outcome") return false;
  await store.append(address, ReceiptSchema, { value: MAY_HAVE_RUN, afterSeq: receipt?.seq ?? 0 });
  return true;
}

/** What is stored about a call's approval. */
async function approvalOf(
  { store }: Access,
  call: CallState,
): Promise<{ decision?: Signed; requested: boolean }> {
  return {
    decision: call.decision ?? (await readDecision(store, call.id)),
    requested: (await store.last(addresses.approval(call.id), ApprovalRequestSchema)) !== undefined,
  };
}

/** An effect that waited for nobody may have run since. */
async function settle(access: Access, call: CallState, mended: Mended): Promise<void> {
  const { decision, requested } = await approvalOf(access, call);
  const label = `${call.id}  ${call.use.name}`;
  const claim = await access.store.last(addresses.record("receipt", call.id), ReceiptSchema);
  const wasFree = call.effect > Effect.READ && (decision ? isApproved(decision) : !requested);
  if (claim || wasFree) {
    if (await giveUp(access, call)) mended.uncertain.push(label);
  } else if (requested && !decision) mended.pending.push(label);
}

/** Sends the decision or the timer that a waiting call may have missed. */
async function remind(access: Access, run: RunState, call: CallState): Promise<void> {
  const { store } = access;
  const [runId, { id, approval, question }] = [run.started.id, call];
  const { decision, requested } = await approvalOf(access, call);
  if (decision && !call.decision) {
    const kind = { case: "decided" as const, value: { callId: id, decision } };
    await sendWork(store, "work", { runId, input: { id: `decided:${id}`, kind } });
  }
  const expiresAt = (question ?? approval)?.expiresAt;
  if (!expiresAt || (decision && !question)) return;
  // A request that has gone was decided while the backup was being taken.
  const endMs = question || requested ? Date.parse(expiresAt) : 0;
  const dueMs = Math.min(endMs, run.started.budget?.deadlineMs ?? endMs);
  const input = { id: `due:${id}:${dueMs}`, kind: { case: "due" as const, value: id } };
  await sendWork(store, "timers", { runId, input, dueMs });
}

/** False if the run has no journal. */
async function mendRun(access: Access, runId: string, mended: Mended): Promise<boolean> {
  const { store } = access;
  const run = (await Journal.load(access, runId))?.run;
  if (!run) return false;
  const open = run.finished ? [] : run.calls.filter(({ outcome }) => !outcome);
  // Any message wakes the run, so its effects are settled before the first is sent.
  for (const call of open) if (!call.delegated) await settle(access, call, mended);
  for (const call of open)
    await (call.delegated ? mendRun(access, call.id, mended) : remind(access, run, call));

  if (!run.finished && (await store.last(addresses.record("cancel", runId), ListedSchema))) {
    const value = failure("CANCELLED", "Cancelled while the backup was being taken.");
    await sendWork(store, "urgent", { runId, input: { id: "cancel", kind: { case: "cancel", value } } });
  }
  // An active run is taken over, and a finished one passes its result on.
  if (!run.parked) await sendWork(store, "work", { runId });
  return true;
}

/** Gives every unfinished run the messages that its journal counts on. A journal takes each input once. */
export async function mend(access: Access): Promise<Mended> {
  const { store } = access;
  const mended: Mended = { unfinished: 0, pending: [], uncertain: [] };
  for await (const { value } of store.quickly(addresses.started("*"), ListedSchema, 0)) {
    if (await store.last(addresses.finished(value.runId), ListedSchema)) continue;
    if (await mendRun(access, value.runId, mended)) mended.unfinished++;
    // If its dispatch is in the backup, it is listed again when it starts.
    else await store.remove(addresses.started(value.runId));
  }
  return mended;
}
