import { ADMIN, NATS_REQUESTER, ROLES } from "@watchbill/protocol";
import { z } from "zod";

const token = z
  .strictObject({
    name: z
      .string()
      .regex(/^[\w.@+-]{1,128}$/)
      .refine((name) => name !== ADMIN && name !== NATS_REQUESTER, "is taken"),
    roles: z.array(z.enum(ROLES)).min(1),
    groups: z.array(z.string()).default([]),
    variable: z.string().optional(),
    sha256: z.hash("sha256").optional(),
  })
  .refine(
    ({ variable, sha256 }) => !variable !== !sha256,
    "give either the variable that holds the token, or its sha256",
  );

/** These are keys at the top of the deployment's file. */
export const identitySettings = {
  tokens: z
    .array(token)
    .nullish()
    .transform((tokens) => tokens ?? []),
};
