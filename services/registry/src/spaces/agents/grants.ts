import { basename } from "node:path";
import type { ToolDefinition } from "@watchbill/protocol";
import { INVOKE_TOOL } from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import { flag, listOf, splitList, text } from "../source/scalars.ts";
import type { Space } from "../space.ts";
import { matchesName, splitScope, startsChild, toolsNamed } from "../tools/names.ts";

// Strict, because a misspelt "restricted" or "enabled" would grant more than was meant.
const grant = z.strictObject({
  id: text,
  enabled: flag.default(true),
  restricted: flag.default(false),
  path: text.optional(),
});

export const grantsInput = listOf(
  z
    .preprocess((entry) => (typeof entry === "string" ? { id: entry } : entry), grant)
    .meta({ type: ["object", "string"] }),
);

type Grant = z.output<typeof grant>;

interface Grants {
  granted: ToolDefinition[];
  /** Names that the file turns off. They stay off even where another entry grants them. */
  disabled: string[];
  /** The agents named as in Claude Code's "Task(a, b)". */
  delegates: string[];
  /** Names that are granted without restriction and match nothing. */
  missing: string[];
}

function resolve(name: string, path: string | undefined, space: Space): { names: string[]; named: boolean } {
  if (path) {
    const tool = space.tools.get(basename(path));
    return { names: tool ? [tool.name] : [], named: true };
  }
  const { available } = space;
  const operations = available.filter(({ operation }) => operation === name);
  if (operations.length > 1) return { names: operations.map((tool) => tool.name), named: true };
  const [meant] = toolsNamed(name, available);
  if (meant) return { names: [meant], named: true };
  return {
    // A bare "*" is the default set. Anything narrower asks for what it matches.
    names: available
      .filter((tool) => matchesName(name, tool.name) && !(tool.optIn && name === "*"))
      .map((tool) => tool.name),
    named: false,
  };
}

export function readGrants(
  given: { tools?: Grant[]; allowedTools?: Grant[] },
  space: Space,
  fields: Fields,
): Grants {
  const { available } = space;
  if (given.tools && given.allowedTools)
    throw fields.refusal(["allowedTools"], 'means the same as "tools". Keep one of the two.');
  const key = given.tools ? "tools" : "allowedTools";
  const grants = given[key];
  if (!grants)
    return { granted: available.filter(({ optIn }) => !optIn), disabled: [], delegates: [], missing: [] };

  const granted = new Map<string, ToolDefinition>();
  const disabled: string[] = [];
  const delegates: string[] = [];
  const missing: string[] = [];
  const limited: string[] = [];
  const partial: { index: number; entry: string; names: string[] }[] = [];
  for (const [index, { id, enabled, restricted, path }] of grants.entries()) {
    for (const entry of splitList(id.replaceAll(" (", "("), "\\s,;")) {
      const { name, scope } = splitScope(entry);
      const { names, named } = resolve(name, path, space);
      if (names.length === 0) (enabled && !restricted && scope === undefined ? missing : limited).push(name);
      if (names.length === 0)
        fields.warn(
          [key, index],
          `no tool matches "${path ?? name}", so it is not offered. Check the name, or define it in agent/tools.`,
        );
      else if (scope !== undefined && enabled) {
        if (names.includes(INVOKE_TOOL) && !restricted) delegates.push(...splitList(scope));
        else partial.push({ index, entry, names });
        continue;
      }
      if (!enabled) disabled.push(...names);
      else if (restricted && names.some((one) => startsChild(one, available)))
        throw fields.refusal(
          [key, index],
          'a tool that starts another agent cannot be restricted. Use "mode: propose" instead.',
        );
      for (const tool of available.filter((known) => names.includes(known.name))) {
        const before = granted.get(tool.name) ?? tool;
        granted.set(tool.name, {
          ...tool,
          named: before.named || named,
          readsOnly: before.readsOnly || restricted,
        });
      }
    }
  }
  for (const { index, entry, names } of partial.filter(
    (one) => !one.names.some((name) => granted.has(name)),
  )) {
    const shell = available.find(({ name }) => name === "bash" && names.includes(name));
    if (shell) granted.set(shell.name, { ...shell, named: true, readsOnly: true });
    fields.warn(
      [key, index],
      `"${entry}" grants part of a tool, which nothing enforces, so ${shell ? "bash may only read" : "it is not offered"}. ` +
        "Define a command tool for it, or grant the whole tool with blockedTools or a sandbox hook.",
    );
  }
  return {
    granted: [...granted.values()],
    disabled,
    delegates,
    missing: missing.filter((name) => !limited.includes(name)),
  };
}
