import type { Bus } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";

export interface Listener {
  /** Resolves when something has been published, or when it is time to look anyway. */
  next(): Promise<void>;
  close(): void;
}

/** A published message can be missed, so it is only a hint that the journal has grown. */
const LOOK_ANYWAY_MS = 2000;

export function listen(
  bus: Bus,
  subject: string,
  signal: AbortSignal,
  onMessage?: (data: Uint8Array) => void,
): Listener {
  let heard = false;
  let wake = (): void => {};
  const rouse = (): void => {
    heard = true;
    wake();
  };
  const timer = setInterval(rouse, LOOK_ANYWAY_MS);
  signal.addEventListener("abort", rouse);
  const subscription = bus.nats.subscribe(subject, {
    callback(error, message) {
      if (!error) onMessage?.(message.data);
      rouse();
    },
  });
  return {
    async next() {
      if (!heard && !signal.aborted)
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      heard = false;
      if (signal.aborted)
        throw new Fault("UNAVAILABLE", "The gateway stopped waiting. The run goes on: ask for it by its id.");
    },
    close() {
      clearInterval(timer);
      signal.removeEventListener("abort", rouse);
      subscription.unsubscribe();
    },
  };
}
