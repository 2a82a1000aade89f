import { Fault, type ServiceName } from "@watchbill/protocol";
import { destination, type Logger, levels, pino, stdTimeFunctions } from "pino";
import type { Env } from "./settings.ts";

export type Log = Logger;

/** JSON lines on standard error, which leaves standard output to a command's answer. */
export function createLog(service: ServiceName, env: Env): Log {
  const variable =
    service === "operator" && env.OPERATOR_LOG_LEVEL ? "OPERATOR_LOG_LEVEL" : "WATCHBILL_LOG_LEVEL";
  const level = (env[variable] || "info").toLowerCase();
  const known = [...Object.keys(levels.values), "silent"];
  if (!known.includes(level)) {
    throw new Fault("INVALID_SETTINGS", `${variable} is "${level}". Use one of ${known.join(", ")}.`);
  }
  return pino(
    {
      level,
      base: { service, pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ fd: 2, sync: true }),
  );
}
