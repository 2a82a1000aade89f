import type { Bus } from "@watchbill/platform";
import { excerpt, publicJson, type Run, RunSchema } from "@watchbill/protocol";

/** A run as JSON that fits in one NATS message. */
export function resultMessage({ nats }: Bus, run: Run): string {
  const room = nats.info?.max_payload ?? 2 ** 20;
  const whole = JSON.stringify(publicJson(RunSchema, run));
  if (Buffer.byteLength(whole) <= room) return whole;
  // JSON can make a byte six times as long.
  const text = excerpt(run.text, Math.floor(room / 8));
  return JSON.stringify(
    publicJson(RunSchema, {
      ...run,
      text,
      actions: [],
      children: [],
      patch: undefined,
      output: undefined,
      commits: [],
      abridged: true,
    }),
  );
}
