import { basename, join } from "node:path";
import { CODE } from "@watchbill/platform";
import type { CodeAgent } from "@watchbill/protocol";
import { readAgent } from "./agents/agent.ts";
import type { Layout } from "./layout.ts";
import { parseFields } from "./source/fields.ts";
import { isFolder } from "./source/files.ts";
import { attempt, Refusal } from "./source/problem.ts";
import { emptySpace, type Loading, loadSpace, type Space } from "./space.ts";

export interface CodeAgents {
  /** The trusted folder. It is only named in problems, and never read. */
  folder: string;
  /** Absent until an operator has answered. */
  agents?: CodeAgent[];
}

interface Surroundings extends Omit<Loading, keyof Layout> {
  /** The folder of spaces. */
  folder: string;
  layouts: Layout[];
}

/** The space that has the id already, or else a new one. Its folder may hold nothing but a space.yaml. */
async function codeSpace(spaces: Space[], { folder, layouts, ...shared }: Surroundings): Promise<Space> {
  const path = join(folder, CODE);
  const find = (): Space | undefined => spaces.find(({ id }) => id === CODE);
  if (!find() && !layouts.some((layout) => layout.path === path) && (await isFolder(path))) {
    const agents = join(path, "agent");
    spaces.push(await loadSpace({ ...shared, id: CODE, path, agents, support: agents }));
  }
  const space = find() ?? { ...emptySpace({ ...shared, id: CODE }), name: CODE };
  if (!spaces.includes(space)) spaces.push(space);
  return space;
}

/** Reads each declaration as if it were an agent's file. */
export async function addCodeAgents(
  spaces: Space[],
  { folder, agents = [] }: CodeAgents,
  surroundings: Surroundings,
): Promise<void> {
  const space = await codeSpace(spaces, surroundings);
  for (const { code, frontMatter, prompt, ...found } of agents) {
    const file = join(folder, found.file);
    await attempt(file, surroundings.problems, async (report) => {
      // The lines of a declaration are not the module's.
      const about = (message: string): string => `The agent ${code?.id}: ${message}`;
      try {
        const yaml = JSON.stringify({ ...JSON.parse(frontMatter), id: code?.id });
        const fields = parseFields(yaml, 1, (severity, _, message) => report(severity, 1, about(message)));
        const document = { fileName: basename(file), fields, body: prompt, bodyLine: 1 };
        const agent = readAgent(document, space, surroundings.models);
        if (space.obstacle) throw new Refusal(1, `It is not loaded, because ${space.obstacle}`);
        space.agents.push({ ...agent, definition: { ...agent.definition, code }, file });
      } catch (error) {
        throw error instanceof Refusal ? new Refusal(1, about(error.message)) : error;
      }
    });
  }
}
