import { setTimeout as sleep } from "node:timers/promises";
import type { GatewayContext } from "./context.ts";

const PATIENCE_MS = 1000;

/** Whether NATS answers. Callers share one question, since anybody may ask. */
export function readiness({ bus, stopping }: GatewayContext): () => Promise<boolean> {
  let asking: Promise<boolean> | undefined;
  const ask = (): Promise<boolean> =>
    bus.nats
      .rtt()
      .then(
        () => !stopping.aborted,
        () => false,
      )
      .finally(() => {
        asking = undefined;
      });
  return () => {
    asking ??= ask();
    return Promise.race([asking, sleep(PATIENCE_MS, false, { ref: false })]);
  };
}
