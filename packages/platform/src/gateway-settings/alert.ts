import { budgetInput, messageOf, modeInput } from "@watchbill/protocol";
import { z } from "zod";

/** Anchored, as in Prometheus. */
const regex = z.string().transform((source, { issues }) => {
  try {
    return new RegExp(`^(?:${new RegExp(source).source})$`, "s");
  } catch (error) {
    issues.push({ code: "custom", input: source, message: messageOf(error) });
    return z.NEVER;
  }
});

const matcher = z.union([z.string(), z.array(z.string()).min(1), z.strictObject({ regex })], {
  error: "give a value in quotes, a list of values, or {regex: PATTERN} with a valid pattern",
});

const groupBy = z.array(z.string().min(1)).min(1).optional();

const route = z.strictObject({
  match: z.record(z.string(), matcher).default({}),
  agent: z.string().min(1).max(256).optional(),
  mode: modeInput.optional(),
  budget: budgetInput.optional(),
  groupBy,
});

const sender = z.strictObject({
  secretVariables: z.array(z.string().min(1)).min(1),
  spaces: z.array(z.string().min(1)).min(1).optional(),
});

export const alertSettings = z.strictObject({
  alertmanager: sender
    .extend({
      username: z
        .string()
        .regex(/^[^:]+$/)
        .default("alertmanager"),
    })
    .optional(),
  grafana: sender.optional(),
  pagerduty: sender.optional(),
  routes: z
    .array(route)
    .nullish()
    .transform((routes) => routes ?? []),
  groupBy,
  joinSeconds: z.number().nonnegative().default(3600),
  refireSeconds: z.number().nonnegative().default(300),
  retrySeconds: z.number().nonnegative().default(300),
  severe: z.array(z.string().toLowerCase()).default(["critical", "page", "emergency"]),
  perHour: z
    .strictObject({
      maxInvestigations: z.int().nonnegative().max(5000).default(60),
      maxCostUsd: z.number().positive().default(300),
      severeShare: z.number().min(0).max(1).default(0.2),
    })
    .prefault({}),
});
