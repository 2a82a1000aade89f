import { z } from "zod";
import { endpointSchema, urlSchema } from "../endpoint.ts";

const shared = {
  effects: z.record(z.string().min(1), z.enum(["read", "idempotent", "irreversible"])).default({}),
  trustHints: z.boolean().default(false),
  timeoutSeconds: z.number().positive().max(110).default(60),
};
const remote = endpointSchema.extend({ url: urlSchema, ...shared });
const local = z.strictObject({
  command: z.string("Give a `command` to start, or the `url` of a server").min(1),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  ...shared,
});

export type Declaration = z.infer<typeof remote> | z.infer<typeof local>;

/** Not a union, whose errors would not say which key is wrong. */
export function parseDeclaration(given: unknown): Declaration {
  return ("url" in Object(given) ? remote : local).parse(given);
}
