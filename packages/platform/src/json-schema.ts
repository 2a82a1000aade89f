// An entry of its own, because Ajv is slow to load and most runs have no schema.
import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import formats from "ajv-formats";

const ajv = new Ajv2020({ strict: false, logger: false, addUsedSchema: false, allErrors: true });
formats.default(ajv);

/** Compiles a user's schema, whichever draft it names. Throws if it cannot be used. */
export function compileSchema({ $schema: _, ...schema }: Record<string, unknown>): ValidateFunction {
  // Its check would give a promise, which passes for true.
  if (schema.$async) throw new Error("$async is not supported");
  try {
    return ajv.compile(schema);
  } finally {
    ajv.removeSchema();
  }
}
