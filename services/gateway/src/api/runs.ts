import { markCancelled, sendWork, viewRun, withApplications } from "@watchbill/journal";
import { randomHex, type ServiceContext } from "@watchbill/platform";
import {
  addresses,
  Fault,
  failure,
  isFinal,
  parentOf,
  RejectionSchema,
  type Run,
  STEER_BYTES_MAX,
} from "@watchbill/protocol";
import { type Api, type Caller, checkId, holds, notFound } from "./contract.ts";
import { page } from "./page.ts";

type RunsApi = Pick<Api, "getRun" | "steerRun" | "answerQuestion" | "cancelRun" | "listRejections">;

function checkText(text: string): void {
  if (text.trim() && Buffer.byteLength(text) <= STEER_BYTES_MAX) return;
  throw new Fault(
    "INVALID_REQUEST",
    `text: say something to the agent, in at most ${STEER_BYTES_MAX} bytes.`,
  );
}

function inputId({ messageKey = randomHex(16) }: Caller): string {
  return `said:${messageKey}`;
}

export function runsApi(context: ServiceContext): RunsApi {
  const { store, log } = context;

  async function find(id: string): Promise<Run> {
    const run = await viewRun(context, checkId("run", id));
    if (!run) throw notFound("run", id);
    return run;
  }

  return {
    getRun: async ({ id }) => ({ run: await withApplications(context, await find(id)) }),

    async steerRun({ id, text }, caller) {
      checkText(text);
      const run = await find(id);
      if (isFinal(run.status))
        throw new Fault("CONFLICT", `The run is already ${run.status}. Start a new one.`);
      const input = { id: inputId(caller), kind: { case: "steer" as const, value: text } };
      await sendWork(store, "urgent", { runId: id, input });
      log.info({ runId: id, by: caller.name }, "run steered");
      return { run };
    },

    async answerQuestion({ id, text }, caller) {
      checkText(text);
      const run = await find(parentOf(id) ?? id);
      if (!run.questions.some((question) => question.id === id && question.runId === run.id)) {
        throw new Fault(
          "CONFLICT",
          "No such question is waiting. It may have been answered, or have expired.",
        );
      }
      const kind = { case: "response" as const, value: { callId: id, text, by: caller.name } };
      await sendWork(store, "urgent", { runId: run.id, input: { id: inputId(caller), kind } });
      log.info({ runId: run.id, callId: id, by: caller.name }, "question answered");
      return { run };
    },

    async cancelRun({ id, reason }, caller) {
      const run = await find(id);
      if (isFinal(run.status)) return { run };
      const value = failure("CANCELLED", `Cancelled by ${caller.name}${reason ? `: ${reason}` : "."}`);
      await sendWork(store, "urgent", {
        runId: id,
        input: { id: "cancel", kind: { case: "cancel", value } },
      });
      await markCancelled(store, id);
      log.info({ runId: id, by: caller.name }, "run cancelled");
      return { run };
    },

    async listRejections(request, caller) {
      // What was refused reached no space, and the reason may name the agents of any.
      if (!holds(caller, "viewer")) return { rejections: [] };
      const { items, nextPageToken } = await page(
        request,
        (before) => store.newestFirst(addresses.rejections, RejectionSchema, before),
        (rejection) => rejection,
      );
      return { rejections: items, nextPageToken };
    },
  };
}
