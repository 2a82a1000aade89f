import { realpath } from "node:fs/promises";
import { relative } from "node:path";
import {
  type AgentDefinition,
  type Bundle,
  Fault,
  messageOf,
  qualifiedName,
  type ToolDefinition,
} from "@watchbill/protocol";
import { explainCodeTools } from "./agents/code-tools.ts";
import { linkAgents } from "./agents/delegation.ts";
import type { Bounds, Knowledge } from "./agents/limits.ts";
import { type ModelOptions, readModelOptions } from "./agents/model.ts";
import type { Offer } from "./agents/resources.ts";
import { addCodeAgents, type CodeAgents } from "./code.ts";
import { findSpaces } from "./layout.ts";
import { isInside } from "./source/files.ts";
import type { Problem } from "./source/problem.ts";
import { loadSpace, type Space } from "./space.ts";

export { withinBounds } from "./agents/limits.ts";
export type { Problem };

export interface LoadOptions extends ModelOptions, Pick<Knowledge, "checkRule"> {
  builtins: ToolDefinition[];
  offer?: Offer;
  /** What an operator has found in the trusted folder. */
  code?: CodeAgents;
}

interface Loaded {
  agents: AgentDefinition[];
  bundles: Bundle[];
  /** The file of each "space/agent", relative to the folder. */
  sources: Map<string, string>;
  /** For each "space/agent", the tools and agents that it asks for without restriction, and that did not load. */
  wanted: Map<string, string[]>;
  /** By space. */
  bounds: Map<string, Bounds>;
  problems: Problem[];
}

/**
 * Reads a folder of spaces, or one space. Nothing is executed, and the same files give the same result.
 * Throws INVALID_SETTINGS for a missing folder or a bad model option. A fault in a file is a problem.
 */
export async function loadSpaces(folder: string, options: LoadOptions): Promise<Loaded> {
  const models = readModelOptions(options);
  const layouts = await findSpaces(folder).catch((error) => {
    throw new Fault(
      "INVALID_SETTINGS",
      `Spaces cannot be read from ${folder}: ${messageOf(error)}. Name a folder that holds <space>/agent/*.md.`,
    );
  });
  const problems: Problem[] = [];
  if (layouts.length === 0 && !options.code?.agents?.length) {
    const message = "This folder holds no space. Put agents in <space>/agent/*.md.";
    problems.push({ file: folder, line: 1, severity: "error", message });
  }
  const spaces: Space[] = [];
  const taken = new Set<string>();
  const home = await realpath(folder);
  const { builtins, checkRule, offer = { resources: {}, tools: [] } } = options;
  const shared = { builtins, checkRule, offer, models, taken, problems };
  for (const layout of layouts) {
    const real = await realpath(layout.path);
    // A space that is linked in from elsewhere may use its own files.
    const root = isInside(home, real) ? home : real;
    spaces.push(await loadSpace({ ...layout, root, ...shared }));
  }
  if (options.code) await addCodeAgents(spaces, options.code, { ...shared, folder, layouts, root: home });
  for (const space of spaces) explainCodeTools(space);
  const agents = linkAgents(spaces);
  problems.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  const sources = spaces.flatMap((space) =>
    space.agents.map(({ definition, file }) => [qualifiedName(definition), relative(folder, file)] as const),
  );
  const bundles = spaces.flatMap((space) => space.bundle ?? []);
  const wanted = spaces.flatMap((space) =>
    space.agents.map((agent) => [qualifiedName(agent.definition), agent.wanted] as const),
  );
  const bounds = spaces.map(
    ({ id, limits, bundleDigest }) => [id, { limits, bundle: bundleDigest }] as const,
  );
  return {
    agents,
    bundles,
    sources: new Map(sources),
    wanted: new Map(wanted),
    bounds: new Map(bounds),
    problems,
  };
}
