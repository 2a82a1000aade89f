import { readdirSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { describeIssues, Fault, messageOf, type Program } from "@watchbill/protocol";
import { z } from "zod";
import { codeFolder } from "./code-settings.ts";
import type { Settings } from "./settings.ts";

/** Neither hidden entries, which belong to editors and ConfigMap mounts, nor declarations, nor tests. */
const MODULE = /^(?!\.)(?!.*\.(d|test|spec)\.\w+$).+\.(ts|js|mjs)$/;

interface Exported<Value> {
  value: Value;
  /** Relative to the trusted folder. */
  file: string;
}

/** Agents by id, and tools by name. The runner checks the rest of a tool. */
export interface Code {
  agents: Map<string, Exported<Program>>;
  tools: Map<string, Exported<object>>;
}

const programShape = z.object({
  id: z.string().min(1),
  version: z.string().min(1),
  declaration: z.object({ frontMatter: z.record(z.string(), z.unknown()), prompt: z.string() }),
  tools: z.record(z.string(), z.unknown()).optional(),
});

function has<Key extends string>(value: unknown, key: Key): value is Record<Key, unknown> {
  return typeof value === "object" && value !== null && key in value;
}

/** An agent's `tools` also holds markers for built-in ones, which have no `run`. */
function isTool(value: unknown): value is { name: unknown } {
  return has(value, "name") && has(value, "run") && typeof value.run === "function";
}

function claim<Value>(known: Map<string, Exported<Value>>, key: string, one: Exported<Value>): void {
  const first = known.get(key);
  if (!first) known.set(key, one);
  else if (first.value !== one.value) throw new Error(`${first.file} already defines "${key}". Rename one`);
}

function collect({ agents, tools }: Code, value: unknown, file: string): void {
  const held = [value];
  if (has(value, "advance") && has(value, "declaration")) {
    const { data, error } = programShape.safeParse(value);
    if (error) throw new Error(`An agent is not well formed. ${describeIssues(error)}`);
    claim(agents, data.id, { value: value as Program, file });
    held.push(...Object.values(data.tools ?? {}));
  }
  for (const tool of held.filter(isTool)) claim(tools, String(tool.name), { value: tool, file });
}

async function blaming<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const cause = messageOf(error).trim().replace(/\.$/, "");
    throw new Fault("INVALID_SETTINGS", `${path} cannot be loaded: ${cause}. See docs/code-tools.md.`);
  }
}

async function load(folder: string | undefined): Promise<Code> {
  const code: Code = { agents: new Map(), tools: new Map() };
  if (!folder) return code;
  const names = await blaming(`The trusted folder ${folder}`, async () => readdirSync(folder));

  // One forgotten `await` in an agent must not end the process, and with it every other run's turn.
  process.on("unhandledRejection", (error) =>
    process.emitWarning(`Unhandled rejection: ${messageOf(error)}`),
  );
  const { createJiti } = await import("jiti");
  // The package's own name leads to its SDK, wherever it is installed.
  const sdk = createRequire(import.meta.url).resolve("watchbill");
  const jiti = createJiti(import.meta.url, {
    // A cache would be code too, kept outside the trusted folder.
    fsCache: false,
    interopDefault: false,
    alias: { watchbill: sdk, "watchbill/sdk": sdk },
  });
  for (const file of names.filter((name) => MODULE.test(name)).sort()) {
    const path = join(folder, file);
    await blaming(path, async () => {
      if (!realpathSync(path).startsWith(join(realpathSync(folder), sep)))
        throw new Error("It is a link that leaves the trusted folder. Copy it in instead");
      for (const value of Object.values(await jiti.import<object>(path))) collect(code, value, file);
    });
  }
  return code;
}

/** An operator and a runner may share a process, and a module must still run once. */
const loaded = new Map<string | undefined, Promise<Code>>();

/** Runs the modules at the top of the trusted folder. Only an operator or a runner may. */
export function loadCode(settings: Settings): Promise<Code> {
  const folder = codeFolder(settings);
  const code = loaded.get(folder) ?? load(folder);
  loaded.set(folder, code);
  return code;
}
