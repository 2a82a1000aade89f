import { create } from "@bufbuild/protobuf";
import { checkTemplate } from "@watchbill/prompt";
import { type AgentDefinition, AgentDefinitionSchema, INVOKE_TOOL } from "@watchbill/protocol";
import { z } from "zod";
import { offerSkills } from "../skills/offer.ts";
import type { Fields } from "../source/fields.ts";
import type { Markdown } from "../source/front-matter.ts";
import { readKeys } from "../source/keys.ts";
import { Refusal } from "../source/problem.ts";
import { flag, listOf, text } from "../source/scalars.ts";
import type { Space } from "../space.ts";
import { OUTPUT_TOOL, SPAWN_TOOL, withheldWith } from "../tools/names.ts";
import { isBlocked } from "./blocked.ts";
import { grantsInput, readGrants } from "./grants.ts";
import { claimIdentity } from "./identity.ts";
import { bothLimits, limitFields, readLimits } from "./limits.ts";
import { loopFields, readLoop } from "./loop.ts";
import {
  chooseFallback,
  chooseModel,
  type ModelLayer,
  type ModelPolicy,
  modelFields,
  readModelLayer,
} from "./model.ts";
import { readRequests, resourcesInput } from "./resources.ts";

const ITERATIONS_DEFAULT = 25;

/** An agent before it is linked to the ones that it may invoke. */
export interface Agent {
  definition: AgentDefinition;
  invokes: string[];
  spawns: boolean;
  /** The tools and agents that it asks for in vain. */
  wanted: string[];
  fields: Fields;
}

const restrictions = {
  tools: grantsInput,
  allowedTools: grantsInput,
  canInvokeAgents: listOf(text),
  ...limitFields,
};

export const agentInput = z
  .object({
    id: text,
    name: text,
    description: text,
    category: text,
    canSpawn: flag,
    skills: listOf(text),
    resources: resourcesInput,
    ...loopFields,
    ...modelFields,
    ...restrictions,
  })
  .partial();

const KEY_RULES = { restricting: Object.keys(restrictions) };

export function readAgent(document: Markdown, space: Space, models: ModelPolicy): Agent {
  const { fields, body, bodyLine } = document;
  const identity = claimIdentity(document, space);
  const given = readKeys(fields, agentInput, KEY_RULES);
  const [broken] = checkTemplate(body);
  if (broken) throw new Refusal(bodyLine + broken.line - 1, broken.message);

  const limits = bothLimits(space.limits, readLimits(given, space, fields));
  const { granted, disabled, delegates, missing } = readGrants(given, space, fields);
  const withheld = [...limits.blockedTools, ...disabled];
  const { skills, loaders } = offerSkills(given.skills, space.skills, fields);
  const wantsNone = (given.tools ?? given.allowedTools)?.length === 0;
  const requested = readRequests(given.resources ?? (wantsNone ? [] : space.requests), space, fields);
  const implied = withheldWith((name) => isBlocked(name, withheld));
  const kept = granted.filter(({ name, named }) => named || !implied.includes(name));
  const own = [...kept, ...requested.filter(({ name }) => !granted.some((tool) => tool.name === name))];
  const pager = own.length > 0 ? space.available.filter(({ name }) => name === OUTPUT_TOOL) : [];
  const offered = [
    ...own,
    ...pager.filter(({ name }) => !own.some((tool) => tool.name === name)),
    ...(wantsNone ? [] : loaders),
  ];
  const { ending, ...loop } = readLoop(given, fields);
  const layers: [ModelLayer, ModelLayer] = [readModelLayer(given), space.modelDefaults];
  const definition = create(AgentDefinitionSchema, {
    space: space.id,
    spaceName: space.name,
    ...identity,
    description: given.description,
    category: given.category || "general",
    promptTemplate: body,
    model: chooseModel(layers, models, fields),
    fallback: chooseFallback(layers, models, fields),
    ...limits,
    maxIterations: limits.maxIterations ?? ITERATIONS_DEFAULT,
    ...loop,
    tools: [...[...new Set(offered)].filter(({ name }) => !isBlocked(name, withheld)), ...ending],
    skills,
    bundle: space.bundleDigest,
    programs: space.programs,
  });
  return {
    definition,
    wanted: missing.filter((name) => !isBlocked(name, withheld)),
    invokes: isBlocked(INVOKE_TOOL, withheld) ? [] : (given.canInvokeAgents ?? delegates),
    spawns:
      given.canSpawn === true && given.canInvokeAgents?.length !== 0 && !isBlocked(SPAWN_TOOL, withheld),
    fields,
  };
}
