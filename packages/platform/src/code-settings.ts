import { dirname, resolve } from "node:path";
import { z } from "zod";

/** The space of the agents in code, and the first part of the resource of every tool in code. */
export const CODE = "code";

/** The one folder that code may be loaded from, and the other spaces that may use its tools. */
export const codeSettings = z.strictObject({
  folder: z.string().min(1),
  spaces: z.array(z.string().min(1)).default([]),
});

export function codeFolder({ code, file }: { code?: { folder: string }; file?: string }): string | undefined {
  return code && resolve(dirname(file ?? "."), code.folder);
}
