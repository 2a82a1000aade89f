import { messageOf } from "@watchbill/protocol";
import { z } from "zod";

const SHOWN_MAX = 600;

export function oneOrMore<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(item).min(1));
}

const phrase = z.string("must be text, so put it in quotes").min(1, "must not be empty");

const pattern = phrase.check(({ value, issues }) => {
  try {
    new RegExp(value, "s");
  } catch (error) {
    issues.push({ code: "custom", input: value, message: messageOf(error) });
  }
});

/** A bare text, or a list of them, means `contains`. */
export const textCheck = z.preprocess(
  (given) => (isRecord(given) ? given : { contains: given }),
  z
    .strictObject({
      equals: z.string("must be text, so put it in quotes"),
      contains: oneOrMore(phrase),
      excludes: oneOrMore(phrase),
      matches: oneOrMore(pattern),
    })
    .partial()
    .refine((check) => Object.keys(check).length > 0, "give equals, contains, excludes or matches"),
);

export type TextCheck = z.output<typeof textCheck>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function shown(value: unknown): string {
  const json = JSON.stringify(value) ?? "nothing";
  return json.length > SHOWN_MAX ? `${json.slice(0, SHOWN_MAX)}…` : json;
}

/** Why the text fails the check, if it does. */
export function textMiss(check: TextCheck, text: string): string | undefined {
  const { equals, contains = [], excludes = [], matches = [] } = check;
  const unmet = [
    ...(equals === undefined || equals === text ? [] : [`be ${shown(equals)}`]),
    ...contains.filter((part) => !text.includes(part)).map((part) => `contain ${shown(part)}`),
    ...excludes.filter((part) => text.includes(part)).map((part) => `not contain ${shown(part)}`),
    ...matches.filter((source) => !new RegExp(source, "s").test(text)).map((source) => `match /${source}/`),
  ];
  return unmet.length > 0 ? `should ${unmet.join(" and ")}, but is ${shown(text)}` : undefined;
}

/** An object may have more keys than are wanted, and a text check may stand for a text. */
export function fits(wanted: unknown, found: unknown): boolean {
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(found) &&
      found.length === wanted.length &&
      wanted.every((item, index) => fits(item, found[index]))
    );
  }
  if (!isRecord(wanted)) return wanted === found;
  if (isRecord(found)) return Object.entries(wanted).every(([key, value]) => fits(value, found[key]));
  const { data: check } = textCheck.safeParse(wanted);
  return typeof found === "string" && check !== undefined && !textMiss(check, found);
}
