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

/** Whoever could alter the provider's keys, or read a token, on their way could sign in as another. */
export const guardedUrl = z
  .string()
  .regex(
    /^(https:\/\/|http:\/\/(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?(\/|$))/,
    "use https, or http only on loopback",
  )
  .pipe(z.url());

/** The gateway as the provider knows it, for signing in to the console. */
const client = z.strictObject({
  id: z.string().min(1),
  secretVariable: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, "name an environment variable, in capitals, and put the secret there")
    .optional(),
  scopes: z.array(z.string().regex(/^\S+$/, "list each scope by itself")).default(["email", "profile"]),
});

const oidc = z
  .strictObject({
    issuer: guardedUrl,
    audience: z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]).optional(),
    client: client.optional(),
    nameClaim: z.string().min(1).default("email"),
    groupsClaim: z.string().min(1).default("groups"),
  })
  .refine(
    ({ audience, client }) => audience || client,
    "give an audience for the API, a client for the console, or both",
  );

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
