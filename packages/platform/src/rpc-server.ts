import { setTimeout as sleep } from "node:timers/promises";
import {
  type DescMessage,
  type DescMethodUnary,
  fromBinary,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import type { Msg, Subscription } from "@nats-io/transport-node";
import { FailureSchema, Fault, rpcSubject } from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import type { Log } from "./log.ts";

/** A call may take hours. While it does, the caller hears this often that it is still being served. */
export const BEAT_MS = 500;

export class RpcServer {
  readonly #bus: Bus;
  readonly #instance: string;
  readonly #log: Log;
  readonly #subscriptions: Subscription[] = [];
  readonly #serving = new Map<Msg, Promise<void>>();
  readonly #beats: NodeJS.Timeout;

  constructor(bus: Bus, instance: string, log: Log) {
    this.#bus = bus;
    this.#instance = instance;
    this.#log = log;
    this.#beats = setInterval(() => {
      for (const { reply } of this.#serving.keys()) this.#send(`${reply}.beat`);
    }, BEAT_MS).unref();
  }

  serve<In extends DescMessage, Out extends DescMessage>(
    method: DescMethodUnary<In, Out>,
    handler: (request: MessageShape<In>) => Promise<MessageShape<Out>>,
  ): void {
    const answer = async ({ data, reply = "" }: Msg): Promise<void> => {
      try {
        this.#send(reply, toBinary(method.output, await handler(fromBinary(method.input, data))));
      } catch (error) {
        const fault = Fault.of(error);
        if (fault.code !== "UNAVAILABLE") this.#log.error({ err: error, method: method.name }, "call failed");
        this.#send(`${reply}.fault`, toBinary(FailureSchema, fault.failure));
      }
    };
    const callback = (error: Error | null, message: Msg): void => {
      if (error) this.#log.error({ err: error, method: method.name }, "cannot listen");
      else if (message.reply) {
        this.#serving.set(
          message,
          answer(message).finally(() => this.#serving.delete(message)),
        );
      }
    };
    for (const target of ["any", "all", this.#instance]) {
      const subject = rpcSubject(method.parent.name, method.name, target);
      const queue = target === "any" ? "replicas" : undefined;
      this.#subscriptions.push(this.#bus.nats.subscribe(subject, { queue, callback }));
    }
  }

  /** Takes no more calls that another replica could, and resolves once the ones in hand are answered. */
  async drain(): Promise<void> {
    await this.#leave(this.#subscriptions.filter((one) => one.getSubject().endsWith(".any")));
    await Promise.all(this.#serving.values());
  }

  /** Sends the calls in hand back, so that their callers turn to another replica without waiting for silence. */
  async close(): Promise<void> {
    await this.#leave(this.#subscriptions);
    clearInterval(this.#beats);
    const stopped = toBinary(FailureSchema, new Fault("UNAVAILABLE", "The service has stopped.").failure);
    for (const { reply } of this.#serving.keys()) this.#send(`${reply}.fault`, stopped);
  }

  /** A call that is already on its way here is still taken, unless NATS is gone. */
  async #leave(subscriptions: Subscription[]): Promise<void> {
    const drained = Promise.allSettled(subscriptions.map(async (one) => one.drain()));
    await Promise.race([drained, sleep(BEAT_MS, undefined, { ref: false })]);
  }

  #send(subject: string, data?: Uint8Array): void {
    if (!this.#bus.nats.isClosed()) this.#bus.nats.publish(subject, data);
  }
}
