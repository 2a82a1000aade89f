import { create } from "@bufbuild/protobuf";
import type { JsMsg } from "@nats-io/jetstream";
import { type Disposal, type Env, type Running, type ServiceContext, work } from "@watchbill/platform";
import { NudgeResponseSchema, OperatorService, type QueueName, WorkSchema } from "@watchbill/protocol";
import { Custody } from "./custody.ts";
import { createIntake } from "./intake.ts";
import { createModels } from "./models/index.ts";
import { servePrograms } from "./programs.ts";
import { startRetention } from "./retention.ts";
import { fireTimer } from "./timers.ts";

export { prune } from "./retention.ts";

interface OperatorOptions {
  env: Env;
  /** No work is taken until this has resolved. */
  published?: Promise<unknown>;
}

export async function startOperator(
  service: ServiceContext,
  { env, published }: OperatorOptions,
): Promise<Running> {
  const { bus, store, server, settings, metrics, log } = service;
  const models = createModels({ env, ...settings.models });
  const onStored = metrics && (await import("./metrics.ts")).countStored(service, metrics);
  const context = { ...service, onStored, models, programs: await servePrograms(service) };
  await published;
  const custody = new Custody(context);

  server.serve(OperatorService.method.nudge, async ({ runId, input }) =>
    create(NudgeResponseSchema, { owned: await custody.nudge(runId, input) }),
  );

  async function wake(message: JsMsg): Promise<Disposal> {
    const handled = await custody.take(await store.unpack(WorkSchema, message), message.redelivered);
    return handled === "conflict" ? "done" : handled;
  }

  const { slots, leaseSeconds } = settings.operator;
  const consume = (name: QueueName, handle: (message: JsMsg) => Promise<Disposal>): Promise<Running> =>
    work(bus, { name, slots, leaseMs: leaseSeconds * 1000, log, handle });
  const parts = [
    await consume("urgent", wake),
    await consume("work", wake),
    await consume("timers", (message) => fireTimer(store, message)),
    await consume("intake", createIntake(context, custody)),
    startRetention(service),
  ];

  return {
    async stop() {
      const stopping = parts.map((part) => part.stop());
      custody.stop();
      await Promise.all(stopping);
    },
  };
}
