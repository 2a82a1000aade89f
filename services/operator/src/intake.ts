import { create } from "@bufbuild/protobuf";
import type { JsMsg } from "@nats-io/jetstream";
import {
  admit,
  conflict,
  keepRejection,
  listStarted,
  readStarted,
  requestDigest,
  spanUnder,
  watchStorage,
} from "@watchbill/journal";
import { type Disposal, digestOf, publishSurely } from "@watchbill/platform";
import {
  type Dispatch,
  type Fault,
  isFault,
  NATS_REQUESTER,
  parseDispatch,
  publicJson,
  publicSubjects,
  RejectionSchema,
  required,
  salvageDispatch,
  type Work,
  WorkSchema,
} from "@watchbill/protocol";
import type { OperatorContext } from "./context.ts";
import type { Custody } from "./custody.ts";

/** Gives the handler for new trees: callers' JSON, and what the gateway has already admitted. */
export function createIntake(
  context: OperatorContext,
  custody: Custody,
): (message: JsMsg) => Promise<Disposal> {
  const hasRoom = watchStorage(context);
  return async (message) => {
    const isPublic = message.subject === publicSubjects.dispatch;
    try {
      const { work, fault } = isPublic
        ? await readDispatch(context, message)
        : { work: await context.store.unpack(WorkSchema, message) };
      const { runId } = work;
      if (!(await hasRoom()) && !(await readStarted(context, runId))) return later(message);

      const [handled] = await Promise.all([
        custody.take(work, message.redelivered),
        listStarted(context.store, required(work.start, "start")),
      ]);
      if (handled === "lost" || (typeof handled === "object" && "againInMs" in handled)) return handled;
      const refusal = fault ?? (handled === "conflict" ? conflict(runId) : undefined);
      if (isPublic && refusal) await reject(context, message, runId, refusal);
      return handled === "conflict" ? "done" : handled;
    } catch (error) {
      if (!isFault(error, "UNAVAILABLE")) throw error;
      context.log.warn(`a dispatch must wait: ${error.message}`);
      return later(message);
    }
  };
}

function later({ info }: JsMsg): Disposal {
  return { againInMs: 500 * Math.min(info.deliveryCount, 60) };
}

/** A dispatch that cannot run is a run all the same, halted before it begins: it was acknowledged, so it is owed a result. */
async function readDispatch(
  context: OperatorContext,
  message: JsMsg,
): Promise<{ work: Work; fault?: Fault }> {
  // The same at every delivery.
  const givenId = (): string =>
    `run-${digestOf(`${message.seq} ${message.info.timestampNanos}`).slice(0, 20)}`;
  const atMs = message.time.getTime();
  const header = message.headers?.get("traceparent") ?? "";
  let dispatch: Dispatch | undefined;
  try {
    dispatch = parseDispatch(message.data);
    dispatch.id ||= givenId();
    dispatch.traceparent = header || dispatch.traceparent;
    return {
      work: create(WorkSchema, {
        runId: dispatch.id,
        start: await admit(context, dispatch, { requester: NATS_REQUESTER, atMs }),
      }),
    };
  } catch (fault) {
    if (!isFault(fault, "INVALID_REQUEST", "AGENT_NOT_FOUND")) throw fault;
    const { id = givenId(), agentId } = salvageDispatch(message.data);
    const start = {
      id,
      requestDigest: dispatch ? requestDigest(dispatch) : digestOf(message.data),
      lineage: [agentId],
      requester: NATS_REQUESTER,
      atMs,
      refusal: fault.failure,
      ...spanUnder(dispatch?.traceparent ?? header),
    };
    return { fault, work: create(WorkSchema, { runId: id, start }) };
  }
}

/** On a subject of its own, because the result subject may belong to another request. */
async function reject(context: OperatorContext, { data }: JsMsg, id: string, fault: Fault): Promise<void> {
  const rejection = await keepRejection(context, { id, body: data, fault });
  await publishSurely(
    context.bus,
    publicSubjects.rejected(id),
    JSON.stringify(publicJson(RejectionSchema, rejection)),
  );
}
