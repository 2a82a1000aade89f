import type { Json, Program } from "@watchbill/protocol";
import type { Tool } from "../tools/index.ts";
import { asRecord, type JsonRecord } from "./json.ts";
import { type Check, checkOptions, count, flag, must, names, object, oneOf, text } from "./options.ts";

/** Among an agent's tools, it makes a call to `final` the only way to answer. The loop provides the tool. */
export const final = { name: "final" } as const;

type Grant = Tool | typeof final;

export interface Limits {
  /** Model replies in one run. */
  maxIterations?: number;
  maxTurns?: number;
  /** Millionths of a dollar, for the run and its descendants. */
  maxRunMicroUsd?: number;
}

/** What an agent's front matter would say. */
export interface Traits extends Limits {
  name?: string;
  description?: string;
  category?: string;
  /** A name, or `name: true`, grants a tool that is not defined here. Absent: the built-in tools. */
  tools?: (string | Grant)[] | Record<string, Grant | true>;
  blockedTools?: string[];
  canSpawn?: boolean;
  canInvokeAgents?: string[];
  resources?: string[];
  /** "model" is the deployment's default. */
  model?: string;
  provider?: string;
  baseUrl?: string;
  apiKey?: string;
  fallbackModel?: string;
  temperature?: number;
  mode?: "propose" | "approve" | "auto";
  limits?: Limits;
  budget?: Partial<
    Record<`max${"Turns" | "Tokens" | "CostUsd" | "Seconds" | "Depth" | "Runs" | "Children"}`, number>
  >;
  window?: number;
  structuredOutput?: { schema: object };
  requireFinal?: boolean;
  planning?: boolean;
  hooks?: Json;
  rules?: Json;
}

/** What the loader takes: the operator runs the program, and the runner its tools. */
export interface Agent extends Program {
  tools: Record<string, Tool>;
}

const LIMITS = { maxIterations: count, maxTurns: count, maxRunMicroUsd: count };

/** Only the shape. The registry checks the rest, as it does for a file. */
export const TRAITS: Record<keyof Traits, Check> = {
  ...LIMITS,
  name: text,
  description: text,
  category: text,
  tools: must("a list or a record of tools", (value) => !object(value)),
  blockedTools: names,
  canSpawn: flag,
  canInvokeAgents: names,
  resources: names,
  model: text,
  provider: text,
  baseUrl: text,
  apiKey: text,
  fallbackModel: text,
  temperature: must("a number", Number.isFinite),
  mode: oneOf("propose", "approve", "auto"),
  limits: object,
  budget: object,
  window: count,
  structuredOutput: object,
  requireFinal: flag,
  planning: flag,
  hooks: object,
  rules: object,
};

export const kebab = must(
  'in kebab-case, such as "log-analyst"',
  (value) => typeof value === "string" && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(value),
);

function least(...values: (number | undefined)[]): number | undefined {
  const given = values.filter((value) => value !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}

/** Each name that is granted, with its tool if that is defined here. */
function grantsOf(owner: string, tools: NonNullable<Traits["tools"]>): Map<string, Tool | undefined> {
  const entries: [string, Grant | true][] = Array.isArray(tools)
    ? tools.map((one) => (typeof one === "string" ? [one, true] : [one?.name, one]))
    : Object.entries(tools);
  const grants = new Map<string, Tool | undefined>();
  for (const [name, grant] of entries) {
    const refuse = (problem: string): TypeError => new TypeError(`${owner}: the tool "${name}" ${problem}`);
    const tool = typeof Object(grant).run === "function" ? (grant as Tool) : undefined;
    if (grants.has(name)) throw refuse("is listed twice. Remove one.");
    if (name === final.name && tool) throw refuse("is the loop's own. Give yours another name.");
    if (name !== final.name && grant !== true && !tool)
      throw refuse("has no run function. Define it with tool(), or grant an existing one by its name.");
    if (tool && tool.name !== name) throw refuse(`is named "${tool.name}". Make the key and the name agree.`);
    grants.set(name, tool);
  }
  return grants;
}

export function declare(
  owner: string,
  id: string,
  traits: Traits,
): { frontMatter: JsonRecord } & Pick<Agent, "tools"> {
  const { tools, model, limits = {}, maxIterations, maxTurns, maxRunMicroUsd, budget, ...same } = traits;
  checkOptions(`${owner}: limits`, limits, LIMITS);
  const grants = grantsOf(owner, tools ?? []);
  const hasFinal = grants.delete(final.name);
  const microUsd = least(maxRunMicroUsd, limits.maxRunMicroUsd);
  const frontMatter = {
    ...same,
    id,
    model: model === "model" ? undefined : model,
    tools: tools && [...grants.keys()],
    requireFinal: hasFinal || same.requireFinal,
    maxIterations: least(maxIterations, maxTurns, limits.maxIterations, limits.maxTurns),
    budget: microUsd ? { ...budget, maxCostUsd: least(budget?.maxCostUsd, microUsd / 1e6) } : budget,
  };
  return {
    frontMatter: asRecord(frontMatter, `${owner}: options`),
    tools: Object.fromEntries([...grants].flatMap(([name, tool]) => (tool ? [[name, tool]] : []))),
  };
}
