import type { z } from "zod";
import type { Fields } from "./fields.ts";
import { fold, isNearMiss, soundsRestricting } from "./restrictions.ts";

interface KeyRules {
  /** Keys of the schema that must not be lost to a typing error. */
  restricting?: string[];
  /** Keys that would restrict, if this kind of file could set them. */
  unenforced?: string[];
  /** Keys that restrict nothing and have no effect yet. */
  inert?: string[];
}

function judgeUnknown(key: string, fields: Fields, rules: KeyRules): void {
  const { restricting = [], unenforced = [], inert = [] } = rules;
  if (inert.some((name) => fold(name) === fold(key))) {
    fields.warn([key], "has no effect here: it neither grants nor restricts anything.");
    return;
  }
  const intended = restricting.find((name) => isNearMiss(key, name));
  if (intended)
    throw fields.refusal(
      [key],
      `looks like a misspelt "${intended}", and would restrict nothing. Rename it.`,
    );
  if (soundsRestricting(key) || unenforced.some((name) => isNearMiss(key, name)))
    throw fields.refusal(
      [key],
      "is a restriction that nothing enforces here. Remove it, and say the same with an agent's " +
        "tools, blockedTools, hooks, mode or budget.",
    );
  fields.warn([key], "is not a known key, and is ignored. Check its spelling, or remove it.");
}

/** Where a value may have several shapes, the fault is in the shape that it has. */
function causeOf(issue: z.core.$ZodIssue | undefined): z.core.$ZodIssue | undefined {
  if (issue?.code !== "invalid_union") return issue;
  const inner = issue.errors
    .map(([first]) => causeOf(first))
    .find((one) => one && (one.path.length > 0 || one.code === "unrecognized_keys"));
  return inner ? { ...inner, path: [...issue.path, ...inner.path] } : issue;
}

/** Validates a file's keys, however they are capitalised or hyphenated. An empty key counts as absent. */
export function readKeys<Schema extends z.ZodObject>(
  fields: Fields,
  schema: Schema,
  rules: KeyRules,
): z.output<Schema> {
  const names = new Map(Object.keys(schema.shape).map((name) => [fold(name), name]));
  const known: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(fields.values)) {
    const name = names.get(fold(key));
    if (name === undefined) judgeUnknown(key, fields, rules);
    else if (name in known) throw fields.refusal([key], `sets "${name}" a second time. Keep one.`);
    // An empty list of tools must not come to mean all of them.
    else known[name] = value ?? (/^((allowed)?tools|canInvokeAgents|skills)$/i.test(name) ? [] : undefined);
  }
  const result = schema.safeParse(known);
  if (result.success) return result.data;
  const { path = [], message = "" } = causeOf(result.error.issues[0]) ?? {};
  throw fields.refusal(path, `${message}. Correct it as docs/spaces.md describes.`);
}
