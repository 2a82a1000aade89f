import type { Env } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";

/** Never quotes the value. */
export function badVariable(variable: string, wanted: string): Fault {
  return new Fault("INVALID_SETTINGS", `Set ${variable} to ${wanted}. See docs/deliveries.md.`);
}

export function headerValue(env: Env, variable: string, wanted: string): string {
  const value = env[variable]?.trim() ?? "";
  if (!/^[ -~]+$/.test(value)) throw badVariable(variable, `${wanted}, as one line of ASCII`);
  return value;
}
