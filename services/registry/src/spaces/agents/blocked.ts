import type { ToolDefinition } from "@watchbill/protocol";
import type { Fields, Path } from "../source/fields.ts";
import { isNearMiss } from "../source/restrictions.ts";
import { splitList } from "../source/scalars.ts";
import { matchesName, splitScope, toolsNamed } from "../tools/names.ts";

export function isBlocked(tool: string, blocked: string[]): boolean {
  return blocked.some((entry) => matchesName(entry, tool));
}

/** A pattern is a command's leading words. One that needs more than that is widened, never narrowed. */
function commandPattern(scope: string, path: Path, fields: Fields): string {
  const words = scope
    .replace(/(:|\s)\*$/, "")
    .trim()
    .split(/\s+/);
  const wildcard = words.findIndex((word) => word.includes("*"));
  if (wildcard < 0) return words.join(" ");
  const wider = words.slice(0, wildcard).join(" ") || "bash";
  fields.warn(
    path,
    `a wildcard works only as the last word, so all of "${wider}" is blocked. Spell the commands out to block less.`,
  );
  return wider;
}

function normalise(entry: string, available: ToolDefinition[], path: Path, fields: Fields): string[] {
  const { name, scope } = splitScope(entry);
  const tools = toolsNamed(name, available);
  const meant =
    tools.length === 0 && /^\w+$/.test(entry) && available.find((tool) => isNearMiss(entry, tool.name));
  if (meant)
    fields.warn(
      path,
      `"${entry}" is taken as a command, and blocks no tool. If you meant ${meant.name}, write that.`,
    );
  // "ls" is a command as well as a tool's alias.
  if (scope === undefined)
    return tools.length > 0 && name !== "ls" ? tools : [...tools, name.replace(/\s+/g, " ")];
  if (tools.includes("bash")) return [commandPattern(scope, path, fields)];
  throw fields.refusal(path, `only Bash can be blocked in part. Block all of ${name}, or remove "${entry}".`);
}

/** "Write Edit" is two tools, while "rm -rf" is one command. */
function separate(entry: string, available: ToolDefinition[]): string[] {
  const parts = splitList(entry, "\\s,;|");
  const names = parts.map((part) => splitScope(part).name);
  const isTool = (name: string): boolean => toolsNamed(name, available).length > 0;
  const areTools =
    names.some(isTool) && names.every((name) => isTool(name) || /^([A-Z][a-z]|mcp__)/.test(name));
  return areTools ? parts : [entry];
}

export function readBlocked(
  given: { blockedTools?: string[]; disallowedTools?: string[] },
  available: ToolDefinition[],
  fields: Fields,
): string[] {
  const entries = (["blockedTools", "disallowedTools"] as const).flatMap((key) =>
    (given[key] ?? []).flatMap((entry, index) =>
      separate(entry, available).flatMap((part) => normalise(part, available, [key, index], fields)),
    ),
  );
  return [...new Set(entries.filter(Boolean))];
}
