import { basename } from "node:path";
import { toBinary } from "@bufbuild/protobuf";
import { digestOf } from "@watchbill/platform";
import { type Bundle, BundleSchema, type DeclaredProgram, type ToolDefinition } from "@watchbill/protocol";
import { type Agent, readAgent } from "./agents/agent.ts";
import { bothLimits, type Knowledge, type Limits, NO_LIMITS } from "./agents/limits.ts";
import { askTool } from "./agents/loop.ts";
import type { ModelLayer, ModelPolicy } from "./agents/model.ts";
import { type Offer, type Requests, toolsOffered } from "./agents/resources.ts";
import type { Layout } from "./layout.ts";
import { refuseMisplaced } from "./misplaced.ts";
import { readSettings, SETTINGS_FILES } from "./settings/settings.ts";
import type { Skills } from "./skills/offer.ts";
import { isFolder } from "./source/files.ts";
import { attempt, type Problem, Refusal } from "./source/problem.ts";
import { eachMarkdown, list } from "./source/walk.ts";
import { loadSupport } from "./support.ts";

export interface Space extends Knowledge {
  programs: DeclaredProgram[];
  offer: Offer;
  /** The resources of agents that ask for none themselves. */
  requests: Requests;
  id: string;
  name: string;
  modelDefaults: ModelLayer;
  limits: Limits;
  /** The built-in tools, then the space's own. */
  available: ToolDefinition[];
  /** The space's own tools, by the name of their file. */
  tools: Map<string, ToolDefinition>;
  skills: Skills;
  bundle?: Bundle;
  bundleDigest: string;
  agents: (Agent & { file: string })[];
  /** The file that claimed each agent's id, whether or not it went on to load. */
  claims: Map<string, string>;
  /** Why none of its agents may load. */
  obstacle?: string;
}

export interface Loading extends Layout, Pick<Knowledge, "checkRule"> {
  /** The real path of the folder of spaces. */
  root: string;
  builtins: ToolDefinition[];
  offer: Offer;
  models: ModelPolicy;
  /** The ids of the spaces that are already loaded. */
  taken: Set<string>;
  problems: Problem[];
}

const NESTING_MAX = 3;

async function loadSettings(space: Space, { path, agents, support, root, problems }: Loading): Promise<void> {
  const files = (await list(path, /^(space\.|settings\.(local\.)?json$)/i, problems)) ?? [];
  for (const pattern of SETTINGS_FILES) {
    const [file, second] = files.filter((one) => pattern.test(basename(one)));
    if (!file) continue;
    const read = await attempt(file, problems, async (report) => {
      if (second) throw new Refusal(1, `${basename(second)} exists too. Keep one of the two.`);
      return readSettings({ file, root }, space, report);
    });
    if (!read) {
      space.obstacle = `${basename(file)} is invalid. Correct that first.`;
      continue;
    }
    // A model and its provider come from one file.
    const { provider, id } = read.model.id || read.model.provider ? read.model : space.modelDefaults;
    space.modelDefaults = { ...read.model, provider, id };
    space.id = read.id ?? space.id;
    space.name = read.name ?? space.name;
    space.requests.push(...read.requests);
    space.programs.push(...read.programs);
    space.limits = bothLimits(read.limits, space.limits);
  }
  space.name ||= space.id;
  for (const unread of agents === support
    ? []
    : files.filter((file) => basename(file).startsWith("settings."))) {
    const message =
      "This file is not read, so its hooks and permissions bind nothing. Put them in space.yaml.";
    problems.push({ file: unread, line: 1, severity: "warning", message });
  }
}

async function loadAgents(space: Space, loading: Loading, folder: string, depth = 0): Promise<void> {
  const { models, problems } = loading;
  await eachMarkdown(folder, loading, (document, file) => {
    const agent = readAgent(document, space, models);
    if (space.obstacle) throw new Refusal(1, `This agent is not loaded, because ${space.obstacle}`);
    space.agents.push({ ...agent, file });
  });
  // Claude Code's agents may be sorted into folders.
  if (loading.agents === loading.support || depth === NESTING_MAX) return;
  for (const entry of (await list(folder, /^(?!.*\.md$)/i, problems)) ?? [])
    if (await isFolder(entry)) await loadAgents(space, loading, entry, depth + 1);
}

export function emptySpace(loading: Pick<Loading, "id" | "offer" | "builtins" | "checkRule">): Space {
  return {
    id: loading.id,
    name: "",
    modelDefaults: {},
    limits: NO_LIMITS,
    programs: [],
    offer: loading.offer,
    requests: [],
    checkRule: loading.checkRule,
    available: [...loading.builtins, askTool, ...toolsOffered(loading.offer, loading.id)],
    tools: new Map(),
    skills: { triggered: [], folders: [] },
    bundleDigest: "",
    agents: [],
    claims: new Map(),
  };
}

export async function loadSpace(loading: Loading): Promise<Space> {
  const space = emptySpace(loading);
  // Restrictions name tools, so those come first.
  await loadSupport(space, loading);
  await loadSettings(space, loading);
  // Grants go by the space's id, which its settings may have changed.
  if (space.id !== loading.id) {
    space.available = [
      ...space.available.filter(({ resource }) => !resource),
      ...toolsOffered(space.offer, space.id),
    ];
  }
  await refuseMisplaced(space, loading);
  if (space.bundle) space.bundleDigest = digestOf(toBinary(BundleSchema, space.bundle));
  if (loading.taken.has(space.id))
    space.obstacle = `another space has the id "${space.id}". Set another "id" in space.yaml.`;
  loading.taken.add(space.id);
  await loadAgents(space, loading, loading.agents);
  return space;
}
