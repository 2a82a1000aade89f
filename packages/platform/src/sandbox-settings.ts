import { z } from "zod";

export const sandboxSettings = z.strictObject({
  kind: z.enum(["auto", "bubblewrap", "docker"]).default("auto"),
});
