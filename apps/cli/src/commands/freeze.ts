import { oneLine, print, printData, table } from "../terminal/output.ts";
import type { Invocation } from "./invocation.ts";
import { look } from "./runs.ts";

export async function setFreeze(
  scope: string | undefined,
  frozen: boolean,
  invocation: Invocation & { reason?: string; list?: boolean },
): Promise<number> {
  const { list, reason, json } = invocation;
  const now = await look(invocation, (client) =>
    list ? client.freezes() : client.freeze({ scope, frozen, reason }),
  );
  const rows = now.freezes.map((one) => [
    oneLine(one.scope || "(everything)", 80),
    one.time,
    oneLine(one.by, 40),
    oneLine(one.reason, 80),
  ]);
  if (json) printData(now);
  else print(rows.length > 0 ? table([["FROZEN", "SINCE", "BY", "REASON"], ...rows]) : "Nothing is frozen.");
  return 0;
}
