// The gate compiles and runs every tool's schema, so it gets only a plain part of a stranger's.
// Whatever is left out, the server still checks.
import { z } from "zod";

const DEPTH_MAX = 16;
const NODES_MAX = 2000;

type Schema = Record<string, unknown>;

const type = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const literal = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const count = z.int().min(0);
const KEPT: Record<string, z.ZodType> = {
  type: z.union([type, z.array(type).min(1)]),
  description: z.string(),
  enum: z.array(literal).min(1),
  const: literal,
  required: z.array(z.string()),
  ...{ minimum: z.number(), maximum: z.number(), exclusiveMinimum: z.number(), exclusiveMaximum: z.number() },
  ...{ minLength: count, maxLength: count, minItems: count, maxItems: count },
};
/** The model reads these in the description. A pattern could stall the gate, and defaults can clash. */
const TOLD = ["default", "format", "pattern"];

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function plainSchema(root: Schema): Schema {
  let nodes = 0;

  function plain(given: unknown, above: unknown[]): Schema {
    if (!isSchema(given) || above.includes(given) || above.length > DEPTH_MAX || ++nodes > NODES_MAX)
      return {};
    const below = (child: unknown): Schema => plain(child, [...above, given]);
    const { $ref, allOf, properties, items, additionalProperties: others } = given;
    const options = given.anyOf ?? given.oneOf;
    const schema: Schema = {
      ...(typeof $ref === "string" && below(resolve(root, $ref))),
      ...(Array.isArray(allOf) && allOf.length === 1 && below(allOf[0])),
      ...Object.fromEntries(
        Object.entries(KEPT).flatMap(([key, kept]) =>
          kept.safeParse(given[key]).success ? [[key, given[key]]] : [],
        ),
      ),
    };
    const told = TOLD.filter((key) => key in given).map((key) => `(${key}: ${JSON.stringify(given[key])})`);
    if (told.length > 0) schema.description = [schema.description, ...told].filter(Boolean).join(" ");
    if (isSchema(properties)) {
      schema.properties = Object.fromEntries(
        Object.entries(properties).map(([key, one]) => [key, below(one)]),
      );
    }
    if (schema.type === "array") schema.items ??= below(given.prefixItems ? {} : items);
    if (others !== undefined && !given.patternProperties)
      schema.additionalProperties = others !== false && below(others);
    if (Array.isArray(options) && options.length > 0) schema.anyOf = options.map(below);
    return schema;
  }

  // Providers take only a plain object at the top.
  const { properties = {}, required, additionalProperties } = plain(root, []);
  const schema = { type: "object", properties, required, additionalProperties };
  try {
    z.fromJSONSchema(JSON.parse(JSON.stringify(schema)));
    return schema;
  } catch {
    return { type: "object", properties: {} };
  }
}

function resolve(root: Schema, reference: string): unknown {
  const [start, ...keys] = reference.split("/");
  if (start !== "#") return undefined;
  return keys.reduce<unknown>(
    (node, key) => Object(node)[key.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
}
