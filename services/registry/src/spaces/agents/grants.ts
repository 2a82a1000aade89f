import { basename } from "node:path";
import type { ToolDefinition } from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import { flag, listOf, splitList, text } from "../source/scalars.ts";
import type { Space } from "../space.ts";
import { DELEGATION_TOOL, matchesName, splitScope, toolsNamed } from "../tools/names.ts";

// Strict, because a misspelt "restricted" or "enabled" would grant more than was meant.
const grant = z.strictObject({
  id: text,
  enabled: flag.default(true),
  restricted: flag.default(false),
  path: text.optional(),
});

export const grantsInput = listOf(
  z.preprocess((entry) => (typeof entry === "string" ? { id: entry } : entry), grant),
);

type Grant = z.output<typeof grant>;

interface Grants {
  granted: ToolDefinition[];
  /** Names that the file turns off. They stay off even where another entry grants them. */
  disabled: string[];
}

function resolve(name: string, path: string | undefined, space: Space): { names: string[]; named: boolean } {
  if (path) {
    const tool = space.tools.get(basename(path));
    return { names: tool ? [tool.name] : [], named: true };
  }
  const available = [...space.builtins, ...space.tools.values()];
  const [meant] = toolsNamed(name, available);
  if (meant) return { names: [meant], named: true };
  return {
    names: available.map((tool) => tool.name).filter((known) => matchesName(name, known)),
    named: false,
  };
}

export function readGrants(
  given: { tools?: Grant[]; allowedTools?: Grant[] },
  space: Space,
  fields: Fields,
): Grants {
  const available = [...space.builtins, ...space.tools.values()];
  if (given.tools && given.allowedTools)
    throw fields.refusal(["allowedTools"], 'means the same as "tools". Keep one of the two.');
  const key = given.tools ? "tools" : "allowedTools";
  const grants = given[key];
  if (!grants) return { granted: available, disabled: [] };

  const granted = new Map<string, ToolDefinition>();
  const disabled: string[] = [];
  for (const [index, { id, enabled, restricted, path }] of grants.entries()) {
    for (const entry of splitList(id.replaceAll(" (", "("), "\\s,;")) {
      const { name, scope } = splitScope(entry);
      const { names, named } = resolve(name, path, space);
      if (names.length === 0)
        fields.warn(
          [key, index],
          `no tool matches "${path ?? name}", so it is not offered. Check the name, or define it in agent/tools.`,
        );
      else if (scope !== undefined)
        throw fields.refusal(
          [key, index],
          `"${entry}" grants part of a tool, which nothing enforces yet. Define a command tool for it, or grant ${name} with blockedTools.`,
        );
      if (!enabled) disabled.push(...names);
      else if (restricted && names.includes(DELEGATION_TOOL))
        throw fields.refusal([key, index], 'a delegation cannot be restricted. Use "mode: propose" instead.');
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
  return { granted: [...granted.values()], disabled };
}
