import { z } from "zod";
import type { Path } from "../source/fields.ts";
import { text } from "../source/scalars.ts";
import { commandFields, type GivenHook } from "./checks.ts";

/** A matcher is a regular expression. Those that people write are alternatives, and have a glob each. */
function globsOf(matcher: string): string[] {
  const alternatives = matcher.replace(/^\^?\((?:\?:)?([^()]*)\)\$?$/, "$1").split(/[|,]/);
  return alternatives.map(
    (one) =>
      one
        .trim()
        .replace(/^\^|\$$/g, "")
        .replace(/\.[*+]/g, "*") || "*",
  );
}

const groups = z
  .array(
    z.strictObject({
      matcher: text
        .nullish()
        .transform((matcher) => globsOf(matcher ?? ""))
        .refine(
          (globs) => globs.every((glob) => /^[\w*-]+$/.test(glob)),
          'must be tool names with "|" between them, in which only ".*" is special',
        ),
      description: text.optional(),
      hooks: z.array(
        z.strictObject({
          type: z.literal("command", "must be command, the only kind that is enforced"),
          ...commandFields,
          statusMessage: text.optional(),
        }),
      ),
    }),
  )
  .default([]);

export const eventsInput = z.strictObject(
  { PreToolUse: groups, PostToolUse: groups },
  "must be a list of hooks, or have only the events PreToolUse and PostToolUse",
);

export function flattenEvents(events: z.output<typeof eventsInput>): [Path, GivenHook][] {
  return Object.entries(events).flatMap(([event, given]) =>
    given.flatMap(({ matcher, hooks }, index) =>
      hooks.map(({ command, timeout }): [Path, GivenHook] => [
        [event, index],
        {
          type: event === "PreToolUse" ? "pre_tool" : "post_tool",
          tools: matcher,
          command,
          timeout,
          enabled: true,
          message: "",
        },
      ]),
    ),
  );
}
