import type { ToolDefinition } from "@watchbill/protocol";
import { FINAL_TOOL, INVOKE_TOOL } from "@watchbill/protocol";
import picomatch from "picomatch";
import { fold } from "../source/restrictions.ts";

/** Reads on in a result that was cut, so it comes with any other tool. */
export const OUTPUT_TOOL = "read_output";
export const SPAWN_TOOL = "spawn_agent";
export const ASK_TOOL = "ask_user";
export const SKILL_TOOL = "load_skill";
/** Tools that come from other keys than `tools`. */
export const RESERVED_TOOLS = [INVOKE_TOOL, SPAWN_TOOL, SKILL_TOOL, FINAL_TOOL];

/** What other runtimes call the built-in tools. */
const ALIASES = new Map(
  Object.entries({
    read: ["readfile"],
    write: ["writefile"],
    edit: ["editfile", "multiedit"],
    listdir: ["ls", "listdirectory"],
    bash: ["shell", "runshellcommand"],
    [INVOKE_TOOL]: ["invokeagent", "task", "agent"],
    [ASK_TOOL]: ["askuserquestion"],
    [SPAWN_TOOL]: ["spawnagent"],
    [SKILL_TOOL]: ["loadskill", "skill"],
  }).flatMap(([name, aliases]) => aliases.map((alias) => [alias, name])),
);

/** Every tool that a name could mean, the likeliest first. A restriction takes all, a grant the first. */
export function toolsNamed(name: string, available: ToolDefinition[]): string[] {
  if (/\s/.test(name)) return [];
  const names = available.map((tool) => tool.name);
  const meanings = [
    names.find((known) => known === name),
    ...names.filter((known) => fold(known) === fold(name)),
    ALIASES.get(fold(name)),
    ...available.filter(({ operation }) => operation === name).map((tool) => tool.name),
  ];
  return [...new Set(meanings.filter((meaning) => meaning !== undefined))];
}

export function matchesName(glob: string, name: string): boolean {
  return (
    glob === name || (/^[\w*-]{1,128}$/.test(glob) && glob.includes("*") && picomatch.isMatch(name, glob))
  );
}

/** Takes Claude Code's "Bash(git push:*)" apart. */
export function splitScope(entry: string): { name: string; scope?: string } {
  const [, name = entry, scope = ""] = /^([\w-]+) ?\((.*)\)$/s.exec(entry) ?? [];
  return { name, scope: /^:?\**$/.test(scope.trim()) ? undefined : scope.trim() };
}

export function startsChild(name: string, available: ToolDefinition[]): boolean {
  const isProse = available.some((tool) => tool.name === name && tool.kind.case === "prose");
  return isProse || name === INVOKE_TOOL || name === SPAWN_TOOL;
}

/** Whoever takes away `bash` or `write` does not mean to leave these among the defaults. */
export function withheldWith(withheld: (name: string) => boolean): string[] {
  return ["bash", "write"].some(withheld) ? ["rm", "chmod", "mkdir", "git_add", "git_commit"] : [];
}
