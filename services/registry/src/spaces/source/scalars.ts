// People quote numbers, leave names unquoted and write "yes". None of that is ambiguous where the type is known.
import { z } from "zod";

export const text = z.preprocess(
  (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
  z
    .string({
      error: ({ input }) => (input === undefined ? "is missing" : "must be text, so put it in quotes"),
    })
    .trim(),
);

export const flag = z.union([z.boolean(), z.stringbool()], { error: "must be true or false" });

export function asNumber<Value>(value: Value): Value | number {
  return typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
}

export function numeric<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess(asNumber, schema);
}

/** For an object whose values are all numbers. */
export function numerics<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess(
    (value) =>
      value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).map(([key, one]) => [key, asNumber(one)]))
        : value,
    schema,
  );
}

export function anyCase<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => (typeof value === "string" ? value.toLowerCase() : value), schema);
}

/** Splits at separators that are outside parentheses, as in "Read, Bash(a, b)". */
export function splitList(list: string, separators = ",\\n"): string[] {
  const items = list.match(new RegExp(`(?:\\([^()]*\\)|[^${separators}])+`, "g")) ?? [];
  return items.map((item) => item.trim()).filter(Boolean);
}

/** A list, or one string with commas. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .preprocess(
      (value) => (typeof value === "string" ? splitList(value) : value),
      z.array(item, { error: "must be a list, or names with commas between them" }),
    )
    .meta({ type: ["array", "string"] });
}
