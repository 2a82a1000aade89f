import {
  type DescMessage,
  type DescMethodUnary,
  fromBinary,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import type { Msg } from "@nats-io/transport-node";
import { FailureSchema, Fault, rpcSubject } from "@watchbill/protocol";
import type { Bus } from "./bus.ts";
import { BEAT_MS } from "./rpc-server.ts";

/** Counted in beats rather than by the clock, so that our own pause is not taken for the server's. */
const MISSED_BEATS_MAX = 6;
const NO_RESPONDERS = 503;

interface Waiting {
  service: string;
  missedBeats: number;
  resolve(data: Uint8Array): void;
  reject(error: Fault): void;
}

/** Requests with no time limit: a call fails with UNAVAILABLE when nobody is serving it any more. */
export class RpcClient {
  readonly #bus: Bus;
  readonly #inbox: string;
  readonly #waiting = new Map<string, Waiting>();
  readonly #watch: NodeJS.Timeout;
  #calls = 0;

  constructor(bus: Bus, inbox: string) {
    this.#bus = bus;
    this.#inbox = inbox;
    bus.nats.subscribe(`${inbox}.>`, {
      callback: (error, message) => {
        if (!error) this.#receive(message);
      },
    });
    this.#watch = setInterval(() => {
      for (const [token, call] of this.#waiting) {
        if (++call.missedBeats > MISSED_BEATS_MAX) this.#fail(token, "stopped answering");
      }
    }, BEAT_MS).unref();
  }

  /** `target` is "any", "all" (the first answer counts), or one replica's id. */
  async call<In extends DescMessage, Out extends DescMessage>(
    method: DescMethodUnary<In, Out>,
    request: MessageShape<In>,
    target = "any",
  ): Promise<MessageShape<Out>> {
    const token = String(++this.#calls);
    const service = method.parent.name;
    const data = await new Promise<Uint8Array>((resolve, reject) => {
      const reply = `${this.#inbox}.${token}`;
      this.#bus.nats.publish(rpcSubject(service, method.name, target), toBinary(method.input, request), {
        reply,
      });
      this.#waiting.set(token, { service, missedBeats: 0, resolve, reject });
    });
    return fromBinary(method.output, data);
  }

  close(): void {
    clearInterval(this.#watch);
    for (const token of this.#waiting.keys()) this.#fail(token, "had not answered when this service stopped");
  }

  #receive(message: Msg): void {
    const [token = "", kind] = message.subject.slice(this.#inbox.length + 1).split(".");
    const call = this.#waiting.get(token);
    if (!call) return;
    if (kind === "beat") call.missedBeats = 0;
    else if (message.headers?.code === NO_RESPONDERS) this.#fail(token, "is not running");
    else {
      this.#waiting.delete(token);
      if (kind === "fault") call.reject(Fault.from(fromBinary(FailureSchema, message.data)));
      else call.resolve(message.data);
    }
  }

  #fail(token: string, why: string): void {
    const call = this.#waiting.get(token);
    this.#waiting.delete(token);
    call?.reject(new Fault("UNAVAILABLE", `${call.service} ${why}.`));
  }
}
