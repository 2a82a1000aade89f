import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumerInfo, ConsumerMessages, JsMsg } from "@nats-io/jetstream";
import type { QueueName } from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import type { Log } from "./log.ts";
import { ensureConsumer, ensureFollower, type Follower } from "./topology.ts";

/**
 * What becomes of a message once its handler is through. "lost" says nothing to the server: the
 * message may be somebody else's lease by now, and an acknowledgement would delete it. With
 * `doneAfter` it gives up its slot at once, and keeps its lease until that has settled.
 */
export type Disposal = "done" | "lost" | { againInMs: number } | { doneAfter: Promise<unknown> };

interface Handling {
  slots: number;
  leaseMs: number;
  log: Log;
  handle(message: JsMsg): Promise<Disposal>;
}

export interface Worker {
  /** Takes no more messages, and resolves once the handlers in flight are through. */
  stop(): Promise<void>;
}

const PULL_MS = 5000;
const RETRY_MS = 1000;

/** Takes a queue's messages, never more than there are free slots, and keeps their leases alive. */
export async function work(bus: Bus, options: Handling & { name: QueueName }): Promise<Worker> {
  return take(bus, await ensureConsumer(bus, options.name, options.leaseMs), options);
}

/** The same for a stream that keeps its records. All who follow it under one name share the work. */
export async function follow(bus: Bus, options: Handling & Follower): Promise<Worker> {
  return take(bus, await ensureFollower(bus, options, options.leaseMs), options);
}

function take(bus: Bus, info: ConsumerInfo, { slots, leaseMs, log, handle }: Handling): Worker {
  const consumer = bus.jetstream.consumers.getConsumerFromInfo(info);
  const held = new Map<JsMsg, Promise<void>>();
  const lingering = new Map<JsMsg, Promise<void>>();
  const renewal = setInterval(() => {
    for (const message of [...held.keys(), ...lingering.keys()]) message.working();
  }, leaseMs / 3);
  let stopped = false;
  let batch: ConsumerMessages | undefined;
  let slotFreed = (): void => {};

  async function hold(message: JsMsg): Promise<void> {
    const disposal = await handle(message).catch((error: unknown): Disposal => {
      log.error({ err: error, queue: info.name }, "a message failed and will be delivered again");
      return { againInMs: RETRY_MS * Math.min(message.info.deliveryCount, 30) };
    });
    held.delete(message);
    slotFreed();
    if (disposal === "lost" || bus.nats.isClosed()) return;
    if (disposal === "done") message.ack();
    else if ("againInMs" in disposal) message.nak(disposal.againInMs);
    else lingering.set(message, linger(message, disposal.doneAfter));
  }

  async function linger(message: JsMsg, until: Promise<unknown>): Promise<void> {
    await until.catch((error: unknown) =>
      log.warn({ err: error, queue: info.name }, "a message's last step failed"),
    );
    lingering.delete(message);
    if (!bus.nats.isClosed()) message.ack();
  }

  async function pull(): Promise<void> {
    batch = await consumer.fetch({ max_messages: slots - held.size, expires: PULL_MS, idle_heartbeat: 1000 });
    if (stopped) batch.stop();
    // The client stops watching a pull while it reconnects, and a pull that never ended would stop the queue.
    const overdue = setTimeout((stuck: ConsumerMessages) => stuck.stop(), 2 * PULL_MS, batch);
    try {
      for await (const message of batch) held.set(message, hold(message));
    } finally {
      clearTimeout(overdue);
    }
  }

  const pulling = (async (): Promise<void> => {
    while (!stopped) {
      if (held.size >= slots)
        await new Promise<void>((resolve) => {
          slotFreed = resolve;
        });
      else await pull().catch(() => sleep(250));
    }
  })();

  return {
    async stop() {
      stopped = true;
      batch?.stop();
      await Promise.all([pulling, ...held.values()]);
      await Promise.all(lingering.values());
      clearInterval(renewal);
    },
  };
}
