import { EFFECTS } from "@watchbill/protocol";
import { z } from "zod";
import { CODE } from "./code-settings.ts";

const spaces = z.array(z.string().min(1));

/** The runner checks the other keys, which depend on the kind. */
export const resourceSettings = z.record(
  z
    .string()
    .regex(/^[A-Za-z][\w-]{0,31}$/, "name it with up to 32 letters, digits, _ or -")
    .refine((name) => name !== "workspace" && name !== CODE, "is taken"),
  z.looseObject({
    kind: z.enum(["kubernetes", "prometheus", "loki", "http", "mcp"]),
    spaces: spaces.min(1),
    writers: spaces.default([]),
  }),
);

/** By "space/tool". */
export const grantSettings = z.record(
  z.string().regex(/^[^/]+\/[^/]+$/, "name the tool as space/tool"),
  z.strictObject({
    network: z.boolean().default(false),
    secrets: z.array(z.string().regex(/^[A-Za-z_]\w*$/, "give the name of a variable")).default([]),
    // With these, a tool can reach outside, whatever its own file says.
    effect: z
      .enum(["read", "idempotent", "reconcilable", "irreversible"])
      .default("irreversible")
      .transform((name) => EFFECTS[name]),
    spaces: spaces.default([]),
  }),
);

export const repositorySettings = z.strictObject({
  url: z
    .string()
    .min(1)
    .refine((url) => !/^https?:\/\/[^/]*@/.test(url), "leave credentials out, and use tokenVariable"),
  ref: z.string().min(1).optional(),
  tokenVariable: z.string().optional(),
});
