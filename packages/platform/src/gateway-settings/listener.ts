import { z } from "zod";

export const listenerSettings = z.strictObject({
  /** PEM files, relative to the settings file. */
  tls: z.strictObject({ certFile: z.string().min(1), keyFile: z.string().min(1) }).optional(),
  /** How long a caller may take to send a request. */
  requestSeconds: z.number().positive().max(3600).default(30),
});
