import { readFreezes } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { type Call, splitName } from "@watchbill/protocol";
import type { Objection } from "./hooks/objection.ts";

/** Read from the store for every effect, so a freeze holds from the moment that it is acknowledged. */
export async function checkFreeze(
  context: ServiceContext,
  { lineage }: Call,
): Promise<Objection | undefined> {
  const { freezes } = await readFreezes(context);
  const found = freezes.find(
    ({ scope }) => scope === "" || lineage.some((name) => name === scope || splitName(name).space === scope),
  );
  if (!found) return undefined;
  const { scope, by, reason } = found;
  return {
    rule: `freeze:${scope || "all"}`,
    reason: `${by} has frozen all effects${scope && ` of ${scope}`}. ${reason}`.trim(),
  };
}
