import type { AgentDefinition } from "@watchbill/protocol";
import { type LoadOptions, loadSpaces } from "./spaces/index.ts";

export type Loaded = Awaited<ReturnType<typeof loadSpaces>>;

/** The categories that people should meet first. */
const LEADING = ["incident", "development", "testing", "infrastructure"];

function rank({ category }: AgentDefinition): number {
  return LEADING.includes(category) ? LEADING.indexOf(category) : LEADING.length;
}

/** What a folder defines, with its agents in the order of every listing. */
export async function load(folder: string, options: LoadOptions): Promise<Loaded> {
  const loaded = await loadSpaces(folder, options);
  return { ...loaded, agents: loaded.agents.toSorted((a, b) => rank(a) - rank(b)) };
}
