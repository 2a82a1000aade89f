import { z } from "zod";
import { asNumber, flag, text } from "../source/scalars.ts";

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "string[]"] as const;

const declared = z.strictObject({
  name: text.pipe(
    z.string().regex(/^[A-Za-z][\w-]{0,63}$/, "must be a letter, then letters, digits, _ or -"),
  ),
  type: z.enum(TYPES).default("string"),
  description: text.nullish(),
  required: flag.default(false),
  enum: z
    .array(z.union([z.string(), z.number(), z.boolean()]))
    .min(1)
    .optional(),
  default: z.json().optional(),
});

export type Parameter = z.output<typeof declared>;

function schemaOf({
  type,
  description,
  enum: values,
  default: fallback,
}: Parameter): z.core.JSONSchema.JSONSchema {
  return {
    ...(type === "string[]" ? { type: "array", items: { type: "string" } } : { type }),
    description: description ?? undefined,
    enum: values,
    default: fallback,
  };
}

/** YAML cannot know that the 100 in "default: 100" is meant as a string, or that "100" is meant as a number. */
function asType<Value>(value: Value, type: Parameter["type"]): Value | string | number {
  if (type === "string" && (typeof value === "number" || typeof value === "boolean")) return String(value);
  return type === "number" || type === "integer" ? asNumber(value) : value;
}

function isConsistent(parameter: Parameter): boolean {
  const type = z.fromJSONSchema(schemaOf({ ...parameter, enum: undefined, default: undefined }));
  const values = [...(parameter.enum ?? []), parameter.default].filter((value) => value !== undefined);
  return values.every(
    (value) => type.safeParse(value).success && (parameter.enum?.some((one) => one === value) ?? true),
  );
}

const parameter = declared
  .transform(
    (given): Parameter => ({
      ...given,
      enum: given.enum?.map((value) => asType(value, given.type)),
      default: asType(given.default ?? undefined, given.type),
    }),
  )
  .refine(isConsistent, "its default and its enum must fit its type and each other");

export const parametersInput = z
  .array(parameter, "must be a list, such as [{ name: queue, type: string }]")
  .max(64)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "two have the same name");

export function inputSchemaOf(parameters: Parameter[]): string {
  return JSON.stringify({
    type: "object",
    properties: Object.fromEntries(parameters.map((one) => [one.name, schemaOf(one)])),
    required: parameters.filter((one) => one.required && one.default === undefined).map(({ name }) => name),
    additionalProperties: false,
  });
}
