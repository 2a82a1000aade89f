import { basename, join } from "node:path";
import { toBinary } from "@bufbuild/protobuf";
import { digestOf } from "@watchbill/platform";
import { type Bundle, BundleSchema, type ToolDefinition } from "@watchbill/protocol";
import { z } from "zod";
import { type Agent, readAgent } from "./agents/agent.ts";
import { type ModelLayer, type ModelPolicy, modelFields, readModelLayer } from "./agents/model.ts";
import { Bundler } from "./bundle.ts";
import type { Layout } from "./layout.ts";
import { parseFields } from "./source/fields.ts";
import { listFolder, readText } from "./source/files.ts";
import { parseMarkdown } from "./source/front-matter.ts";
import { readKeys } from "./source/keys.ts";
import { attempt, type Problem, Refusal, type Report } from "./source/problem.ts";
import { text } from "./source/scalars.ts";
import { readCommandTool } from "./tools/command-tool.ts";

export interface Space {
  id: string;
  name: string;
  modelDefaults: ModelLayer;
  builtins: ToolDefinition[];
  /** The space's own tools, by the name of their file. */
  tools: Map<string, ToolDefinition>;
  agents: (Agent & { file: string })[];
  bundle?: Bundle;
  /** The file that claimed each agent's id, whether or not it went on to load. */
  claims: Map<string, string>;
  /** Why none of its agents may load. */
  obstacle?: string;
}

interface Loading extends Layout {
  root: string;
  builtins: ToolDefinition[];
  models: ModelPolicy;
  problems: Problem[];
}

const settings = z.object({ id: text, name: text, description: text, ...modelFields }).partial();

const RESTRICTING = [
  ...["mode", "budget", "tools", "allowedTools", "blockedTools", "disallowedTools"],
  ...["hooks", "maxIterations", "canInvokeAgents"],
];

async function list(folder: string, pattern: RegExp, problems: Problem[]): Promise<string[] | undefined> {
  const files = await attempt(folder, problems, () => listFolder(folder));
  return files?.filter((file) => pattern.test(basename(file)));
}

async function loadSettings(space: Space, { path, problems }: Loading): Promise<void> {
  const [file, second] = (await list(path, /^space\.ya?ml$/i, problems)) ?? [];
  if (!file) return;
  const read = await attempt(file, problems, async (report) => {
    if (second) throw new Refusal(1, `${basename(second)} exists too. Keep one of the two.`);
    const fields = parseFields(await readText(file), 1, report);
    const given = readKeys(fields, settings, { unenforced: RESTRICTING });
    return { name: given.name ?? space.id, modelDefaults: readModelLayer(given) };
  });
  Object.assign(space, read ?? { obstacle: `${basename(file)} is invalid. Correct that first.` });
}

async function noteUnreadFiles(space: Space, { path, problems }: Loading): Promise<void> {
  for (const file of (await list(path, /^space\.(config\.ts|manifest\.json)$/, problems)) ?? []) {
    const message = "This file is not read yet. Put the space's name and model in space.yaml.";
    problems.push({ file, line: 1, severity: "warning", message });
  }
  const hooks = await list(join(path, "agent", "hooks"), /\.(json|ya?ml)$/i, problems);
  if (hooks?.length !== 0) space.obstacle = "the hooks in agent/hooks would not be enforced.";
  for (const file of hooks ?? []) {
    const message =
      "Hook files are not enforced yet, so no agent of this space loads. " +
      "Use confirmUser or confirmDangerousCommands in the agents' front matter instead.";
    problems.push({ file, line: 1, severity: "error", message });
  }
}

async function eachMarkdown(
  folder: string,
  problems: Problem[],
  read: (file: string, report: Report) => Promise<void>,
): Promise<void> {
  for (const file of (await list(folder, /\.md$/i, problems)) ?? [])
    await attempt(file, problems, (report) => read(file, report));
}

export async function loadSpace(loading: Loading): Promise<Space> {
  const { id, path, builtins, models, problems } = loading;
  const space: Space = {
    id,
    name: id,
    modelDefaults: {},
    builtins,
    tools: new Map(),
    agents: [],
    claims: new Map(),
  };
  await loadSettings(space, loading);
  await noteUnreadFiles(space, loading);
  await eachMarkdown(join(path, "agent", "tools"), problems, async (file, report) => {
    const document = parseMarkdown(basename(file), await readText(file), report);
    space.tools.set(document.fileName, readCommandTool(document, [...builtins, ...space.tools.values()]));
  });
  const bundler = new Bundler(loading.root, loading.support);
  for (const kind of ["skills", "tools", "hooks"])
    for (const entry of (await list(join(loading.support, kind), /^(?!.*\.(md|json)$)/i, problems)) ?? [])
      await attempt(entry, problems, () => bundler.add(entry));
  space.bundle = bundler.finish();
  const digest = space.bundle ? digestOf(toBinary(BundleSchema, space.bundle)) : "";
  await eachMarkdown(loading.agents, problems, async (file, report) => {
    const agent = readAgent(parseMarkdown(basename(file), await readText(file), report), space, models);
    if (space.obstacle) throw new Refusal(1, `This agent is not loaded, because ${space.obstacle}`);
    agent.definition.bundle = digest;
    space.agents.push({ ...agent, file });
  });
  return space;
}
