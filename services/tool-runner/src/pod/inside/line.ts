import { on } from "node:events";
import { createInterface } from "node:readline";
import { SILENCE_MS_MAX } from "../layout.ts";
import type { FromPod, ToPod } from "../messages.ts";

const PARTING_MS = 3000;
const QUEUE_MAX = 64;

/** The pod's end of an exec. Closing one kills nothing, so this notices by itself that the runner has gone. */
export class Line {
  readonly #stop = new AbortController();
  readonly #reader = createInterface({ input: process.stdin });
  readonly #messages = on(this.#reader, "message", { signal: this.#stop.signal, highWaterMark: QUEUE_MAX });
  /** Fires when the runner says so, hangs up or falls silent. */
  readonly signal = this.#stop.signal;

  constructor() {
    const stop = (): void => this.#stop.abort(new Error("The call was stopped."));
    const silence = setTimeout(stop, SILENCE_MS_MAX);
    this.signal.addEventListener("abort", () => setTimeout(() => process.exit(1), PARTING_MS));
    process.stdout.on("error", stop);
    this.#reader.on("close", stop).on("line", (text) => {
      silence.refresh();
      const message: ToPod | undefined = text ? JSON.parse(text) : undefined;
      if (message?.stop) stop();
      else if (message) this.#reader.emit("message", message);
    });
  }

  async next(): Promise<ToPod> {
    const { value } = await this.#messages.next();
    this.signal.throwIfAborted();
    return value[0];
  }

  send(message: FromPod): void {
    process.stdout.write(`${JSON.stringify(message)}\n`);
  }
}
