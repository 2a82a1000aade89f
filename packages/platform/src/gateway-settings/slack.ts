import { ADMIN, NATS_REQUESTER, rolesInput } from "@watchbill/protocol";
import { z } from "zod";

function slackId(letters: string, example: string): z.ZodString {
  return z.string().regex(new RegExp(`^[${letters}][A-Z0-9]{2,31}$`), `give Slack's id, such as ${example}`);
}

function variable(fallback: string): z.ZodDefault<z.ZodString> {
  return z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "give the name of the variable that holds the token")
    .default(fallback);
}

function distinct(list: { id: string }[]): boolean {
  return new Set(list.map(({ id }) => id)).size === list.length;
}

const channel = z.strictObject({
  id: slackId("CG", "C0123456789"),
  match: z
    .strictObject({
      labels: z.record(z.string(), z.string()).optional(),
      agents: z.array(z.string()).min(1).optional(),
      spaces: z.array(z.string()).min(1).optional(),
    })
    .optional(),
  replies: z.enum(["plain", "mention"]).default("plain"),
});

const user = z.strictObject({
  id: slackId("UW", "U0123456789"),
  name: z
    .string()
    .regex(/^[\w.@+-]{1,128}$/)
    .refine((name) => name !== ADMIN && name !== NATS_REQUESTER, "is taken"),
  email: z.email().optional(),
  roles: rolesInput.default([]),
  groups: z.array(z.string()).default([]),
});

export const slackSettings = z.strictObject({
  workspace: slackId("T", "T0123456789"),
  botTokenVariable: variable("SLACK_BOT_TOKEN"),
  appTokenVariable: variable("SLACK_APP_TOKEN"),
  apiUrl: z
    .string()
    .regex(
      /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?(\/|$))/,
      "use https, or http only on loopback",
    )
    .pipe(z.url())
    .default("https://slack.com/api/"),
  channels: z.array(channel).min(1).refine(distinct, "name each channel once"),
  users: z.array(user).refine(distinct, "name each Slack user once").default([]),
  followUpMinutes: z.number().min(0).default(30),
});
