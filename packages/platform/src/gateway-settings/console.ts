import { z } from "zod";
import { guardedUrl } from "./identity.ts";

/** The console's own links begin at the root. */
const origin = guardedUrl
  .transform((text) => new URL(text))
  .refine((url) => url.href === `${url.origin}/`, "give only the scheme, the host and the port")
  .transform((url) => url.origin);

export const consoleSettings = z.strictObject({
  /** Where people reach the gateway. */
  url: origin.optional(),
  traceUrl: z
    .string()
    .regex(/^https?:\/\/\S+$/, "use an http or https address")
    .includes("{traceId}", "put {traceId} where the trace's id belongs")
    .optional(),
  sessionMinutes: z.number().positive().max(1440).default(60),
});
