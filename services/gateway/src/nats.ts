import { resultMessage } from "@watchbill/journal";
import type { Running } from "@watchbill/platform";
import { Fault, NATS_REQUESTER, publicSubjects, refusedRun, salvageDispatch } from "@watchbill/protocol";
import type { GatewayContext } from "./context.ts";
import { dispatchJson } from "./json-dispatch.ts";

/** Answers a request on `watchbill.run` with the run's result. */
export function serveNats(context: GatewayContext): Running {
  const { bus, stopping: signal } = context;
  const answering = new Set<Promise<unknown>>();
  const subscription = bus.nats.subscribe(publicSubjects.run, {
    queue: "gateways",
    callback(error, message) {
      if (error) return;
      const request = { body: message.data, traceparent: message.headers?.get("traceparent"), wait: true };
      const answer = dispatchJson(context, request, {
        name: NATS_REQUESTER,
        grants: [{ role: "dispatcher" }],
        groups: [],
        signal,
      })
        .catch((refusal: unknown) => refusedRun(salvageDispatch(message.data), Fault.of(refusal)))
        .then((run) => message.respond(resultMessage(bus, run)))
        .catch((failure: unknown) => context.log.warn({ err: failure }, "a caller could not be answered"))
        .finally(() => answering.delete(answer));
      answering.add(answer);
    },
  });
  return {
    async stop() {
      subscription.unsubscribe();
      await Promise.all(answering);
    },
  };
}
