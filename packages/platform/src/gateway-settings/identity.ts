import { ADMIN, NATS_REQUESTER, type Role, type RoleGrant, rolesInput } from "@watchbill/protocol";
import { z } from "zod";

/** Code that makes tokens may name their roles as a file does. */
const writtenRoles: z.ZodType<(Role | RoleGrant)[]> = rolesInput;

const token = z
  .strictObject({
    name: z
      .string()
      .regex(/^[\w.@+-]{1,128}$/)
      .refine((name) => name !== ADMIN && name !== NATS_REQUESTER, "is taken"),
    roles: writtenRoles.default([]),
    groups: z.array(z.string()).default([]),
    variable: z.string().optional(),
    sha256: z.hash("sha256").optional(),
  })
  .refine(
    ({ variable, sha256 }) => !variable !== !sha256,
    "give either the variable that holds the token, or its sha256",
  );

/** Whoever could alter the provider's keys on their way could sign in as anybody. */
const providerUrl = z
  .string()
  .regex(
    /^(https:\/\/|http:\/\/(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?(\/|$))/,
    "use https, or http only on loopback",
  )
  .pipe(z.url());

const oidc = z.strictObject({
  issuer: providerUrl,
  audience: z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]),
  nameClaim: z.string().min(1).default("email"),
  groupsClaim: z.string().min(1).default("groups"),
});

const callers = z.strictObject({
  requestsPerSecond: z.int().positive().default(5000),
  waits: z.int().positive().default(10_000),
});

/** These are keys at the top of the deployment's file. */
export const identitySettings = {
  tokens: z
    .array(token)
    .nullish()
    .transform((tokens) => tokens ?? []),
  groups: z
    .record(z.string(), rolesInput)
    .nullish()
    .transform((groups) => groups ?? {}),
  oidc: oidc.optional(),
  callers: z.preprocess((given) => given ?? {}, callers),
};
