import { z } from "zod";

const USUAL_EVENTS = [
  "run.completed",
  "run.failed",
  "run.cancelled",
  "approval.requested",
  "question.asked",
] as const;
/** Set by Watchbill, or by HTTP itself. */
const OWN_HEADERS = /^(webhook-.*|content-.*|host|connection|keep-alive|transfer-encoding|upgrade|expect)$/i;

const variable = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, "name an environment variable, in capitals, and put the value there");
const url = z.url({ protocol: /^https?$/ });
const timeoutSeconds = z.number().positive().max(60).default(15);
const names = z.array(z.string().min(1)).min(1).optional();
const match = z
  .strictObject({ labels: z.record(z.string(), z.string()).optional(), agents: names, spaces: names })
  .optional();

const UNSIGNED = "list the variables that hold its signing secrets, since no webhook goes unsigned";

const webhook = z
  .strictObject({
    url: url.optional(),
    urlVariable: variable.optional(),
    secretVariables: z.array(variable, UNSIGNED).min(1, UNSIGNED),
    headerVariables: z
      .record(z.string(), variable)
      .refine(
        (headers) => Object.keys(headers).every((name) => /^[\w-]+$/.test(name) && !OWN_HEADERS.test(name)),
        "use names of letters, digits and -, and none that Watchbill or HTTP sets",
      )
      .default({}),
    events: z
      .array(z.enum(["run.started", ...USUAL_EVENTS, "audit"]))
      .min(1)
      .default([...USUAL_EVENTS]),
    match,
    timeoutSeconds,
  })
  .refine((given) => !given.url !== !given.urlVariable, "give either url or urlVariable");

export const deliverySettings = z.strictObject({
  webhooks: z
    .record(z.string(), webhook)
    .refine(
      (all) => Object.keys(all).every((name) => /^[\w-]{1,64}$/.test(name)),
      "name each with up to 64 letters, digits, _ and -",
    )
    .default({}),
  pagerduty: z
    .strictObject({
      tokenVariable: variable,
      from: z.email("give the email address of a PagerDuty user"),
      baseUrl: url.default("https://api.pagerduty.com"),
      match,
      timeoutSeconds,
    })
    .optional(),
  retryHours: z.number().positive().default(72),
});
