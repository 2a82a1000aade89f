import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Effect, type Hook, HookSchema, type ToolDefinition } from "@watchbill/protocol";
import { z } from "zod";
import type { Fields, Path } from "../source/fields.ts";
import { readKeys } from "../source/keys.ts";
import { text } from "../source/scalars.ts";
import { matchesName, RESERVED_TOOLS, startsChild, toolsNamed } from "../tools/names.ts";
import { AFTER, type GivenHook, hookInput } from "./checks.ts";
import { eventsInput, flattenEvents } from "./claude-code.ts";

const ASKS_FROM = { low: Effect.READ, medium: Effect.WORKSPACE, high: Effect.RECONCILABLE };

export const hooksInput = z.union([z.array(hookInput), eventsInput], "must be a list of hooks");

export const hookFileInput = z.strictObject({
  $schema: text.optional(),
  description: text.optional(),
  hooks: hooksInput,
});

function checkOf(given: GivenHook): MessageInitShape<typeof HookSchema>["check"] {
  switch (given.check) {
    case "confirmUser":
      return { case: "confirmUser", value: { from: ASKS_FROM[given.riskLevel] } };
    case "confirmDangerousCommands":
      return { case: "confirmCommands", value: { patterns: given.patterns } };
    case "validateOutput":
      return {
        case: "validateOutput",
        value: { maxBytes: given.maxSize, schema: JSON.stringify(given.schema) },
      };
    case "rateLimit":
      return { case: "rateLimit", value: { max: given.max, perSeconds: given.per } };
    case "sandbox":
      return { case: "confine", value: { paths: given.paths } };
    default: {
      const after = AFTER.some((type) => type === given.type);
      return { case: "command", value: { script: given.command, timeoutSeconds: given.timeout, after } };
    }
  }
}

function toolsFor(glob: string, available: ToolDefinition[], warn: (message: string) => void): string[] {
  const meant = toolsNamed(glob, available);
  if (meant.length > 0) return meant;
  const names = [...available.map(({ name }) => name), ...RESERVED_TOOLS];
  if (names.some((name) => matchesName(glob, name))) return [glob];
  // Such as "Edit*", in Claude Code's spelling.
  const alike = names.filter((name) => matchesName(glob.toLowerCase(), name.toLowerCase()));
  if (alike.length === 0) warn(`no tool of this space matches "${glob}". Check the name.`);
  // It is kept, because it also binds descendants in other spaces.
  return [glob, ...alike];
}

export function readHooks(
  hooks: z.output<typeof hooksInput>,
  available: ToolDefinition[],
  fields: Fields,
): Hook[] {
  const all = Array.isArray(hooks)
    ? hooks.map((hook, index): [Path, GivenHook] => [[index], hook])
    : flattenEvents(hooks);
  return all
    .filter(([, given]) => given.enabled)
    .map(([path, given]) => {
      const globs = [...(given.toolId ?? []), ...(given.tools ?? [])];
      const tools = (globs.length > 0 ? globs : ["*"]).flatMap((glob) =>
        toolsFor(glob, available, (message) => fields.warn(["hooks", ...path], message)),
      );
      const check = checkOf(given);
      const isAfter = check?.case === "validateOutput" || (check?.case === "command" && check.value.after);
      const unseen = isAfter && tools.find((name) => startsChild(name, available));
      if (unseen)
        throw fields.refusal(
          ["hooks", ...path],
          `a hook cannot check what ${unseen} returns. Name the tools that the child uses.`,
        );
      return create(HookSchema, {
        tools: [...new Set(tools)],
        message: given.message,
        check,
      });
    });
}

export function readHookFile(fields: Fields, available: ToolDefinition[]): Hook[] {
  const { hooks } = readKeys(fields, hookFileInput, {
    restricting: ["hooks"],
    unenforced: ["PreToolUse", "PostToolUse", "mode", "budget"],
  });
  return readHooks(hooks, available, fields);
}
