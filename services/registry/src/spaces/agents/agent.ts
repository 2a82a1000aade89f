import { create } from "@bufbuild/protobuf";
import { checkTemplate } from "@watchbill/prompt";
import {
  type AgentDefinition,
  AgentDefinitionSchema,
  budgetInput,
  Mode,
  modeInput,
} from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import type { Markdown } from "../source/front-matter.ts";
import { readKeys } from "../source/keys.ts";
import { Refusal } from "../source/problem.ts";
import { flag, listOf, numeric, text } from "../source/scalars.ts";
import type { Space } from "../space.ts";
import { DELEGATION_TOOL } from "../tools/names.ts";
import { isBlocked, readBlocked } from "./blocked.ts";
import { grantsInput, readGrants } from "./grants.ts";
import { hooksInput, readHooks } from "./hooks.ts";
import { claimIdentity } from "./identity.ts";
import { chooseModel, type ModelPolicy, modelFields, readModelLayer } from "./model.ts";

const ITERATIONS_DEFAULT = 25;

/** An agent before it is linked to the ones that it may invoke. */
export interface Agent {
  definition: AgentDefinition;
  invokes: string[];
  fields: Fields;
}

const iterations = numeric(z.int().min(1).max(1_000_000));

const restrictions = {
  tools: grantsInput,
  allowedTools: grantsInput,
  blockedTools: listOf(text),
  disallowedTools: listOf(text),
  canInvokeAgents: listOf(text),
  hooks: hooksInput,
  mode: modeInput,
  permissionMode: z.enum(["plan", "default", "acceptEdits", "auto", "bypassPermissions"]),
  budget: budgetInput,
  maxIterations: iterations,
  maxTurns: iterations,
};

const agentInput = z
  .object({
    id: text,
    name: text,
    description: text,
    category: text,
    canSpawn: flag,
    ...modelFields,
    ...restrictions,
  })
  .partial();

const KEY_RULES = {
  restricting: Object.keys(restrictions),
  inert: ["resources", "window", "structuredOutput", "planning", "requireFinal"],
};

/** Claude Code's other modes loosen, which only the deployment can do. */
const PERMISSION_MODES: Record<string, Mode> = { plan: Mode.PROPOSE, default: Mode.APPROVE };

export function readAgent(document: Markdown, space: Space, models: ModelPolicy): Agent {
  const { fields, body, bodyLine } = document;
  const identity = claimIdentity(document, space);
  const given = readKeys(fields, agentInput, KEY_RULES);
  const [broken] = checkTemplate(body);
  if (broken) throw new Refusal(bodyLine + broken.line - 1, broken.message);
  if (given.canSpawn) fields.warn(["canSpawn"], "has no effect yet. Use canInvokeAgents to delegate.");

  const available = [...space.builtins, ...space.tools.values()];
  const blockedTools = readBlocked(given, available, fields);
  const { granted, disabled } = readGrants(given, space, fields);
  const withheld = [...blockedTools, ...disabled];
  const limits = [given.maxIterations, given.maxTurns].filter((limit) => limit !== undefined);
  const definition = create(AgentDefinitionSchema, {
    space: space.id,
    spaceName: space.name,
    ...identity,
    description: given.description,
    category: given.category || "general",
    promptTemplate: body,
    model: chooseModel([readModelLayer(given), space.modelDefaults], models, fields),
    maxIterations: limits.length > 0 ? Math.min(...limits) : ITERATIONS_DEFAULT,
    mode: Math.max(given.mode ?? 0, PERMISSION_MODES[given.permissionMode ?? ""] ?? 0),
    budget: given.budget,
    tools: granted.filter(({ name }) => !isBlocked(name, withheld)),
    blockedTools,
    hooks: readHooks(given.hooks ?? [], available, fields),
  });
  const invokes = isBlocked(DELEGATION_TOOL, withheld) ? [] : (given.canInvokeAgents ?? []);
  return { definition, invokes, fields };
}
