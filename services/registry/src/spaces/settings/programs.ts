import { create } from "@bufbuild/protobuf";
import { type DeclaredProgram, DeclaredProgramSchema } from "@watchbill/protocol";
import { z } from "zod";

const word = z.string().regex(/^\w[\w.:+-]*$/, "must be one word");
const options = z
  .array(z.string().regex(/^--?[\w-]+$/, "must be an option, such as -n or --host"))
  .default([]);

export const programsInput = z.record(
  word,
  z.strictObject({
    reads: z.union([z.boolean(), z.array(word)]).default(false),
    wraps: z.boolean().default(false),
    valued: options,
    flags: options,
    writes: options,
  }),
);

export function programsOf(given: z.output<typeof programsInput>): DeclaredProgram[] {
  return Object.entries(given).map(([name, { reads, ...rest }]) =>
    create(DeclaredProgramSchema, {
      name,
      ...rest,
      ...(Array.isArray(reads) ? { subcommands: reads } : { reads }),
    }),
  );
}
