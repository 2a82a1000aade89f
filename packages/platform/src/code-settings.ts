import { z } from "zod";

/** The one folder that code may be loaded from. */
export const codeSettings = z.strictObject({ folder: z.string().min(1) });
