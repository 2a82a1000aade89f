import { basename, join, resolve } from "node:path";
import { type AgentDefinition, Fault, messageOf, type ToolDefinition } from "@watchbill/protocol";
import { linkAgents } from "./agents/delegation.ts";
import { type ModelOptions, readModelOptions } from "./agents/model.ts";
import { isFolder, listFolder } from "./source/files.ts";
import type { Problem } from "./source/problem.ts";
import { loadSpace, type Space } from "./space.ts";

export type { Problem };

export interface LoadOptions extends ModelOptions {
  builtins: ToolDefinition[];
}

async function findSpaces(folder: string): Promise<string[]> {
  if (!(await isFolder(folder))) throw new Error("it is not a folder");
  // A space that is itself named "agent" must not hide the ones beside it.
  if ((await isFolder(join(folder, "agent"))) && !(await isFolder(join(folder, "agent", "agent"))))
    return [folder];
  const entries = await listFolder(folder);
  const isSpace = await Promise.all(entries.map((entry) => isFolder(join(entry, "agent"))));
  return entries.filter((_, index) => isSpace[index]);
}

/**
 * Reads a folder of spaces, or one space. Nothing is executed, and the same files give the same result.
 * Throws INVALID_SETTINGS for a missing folder or a bad model option. A fault in a file is a problem.
 */
export async function loadSpaces(
  folder: string,
  options: LoadOptions,
): Promise<{ agents: AgentDefinition[]; problems: Problem[] }> {
  const models = readModelOptions(options);
  const folders = await findSpaces(folder).catch((error) => {
    throw new Fault(
      "INVALID_SETTINGS",
      `Spaces cannot be read from ${folder}: ${messageOf(error)}. Name a folder that holds <space>/agent/*.md.`,
    );
  });
  const problems: Problem[] = [];
  if (folders.length === 0) {
    const message = "This folder holds no space. Put agents in <space>/agent/*.md.";
    problems.push({ file: folder, line: 1, severity: "error", message });
  }
  const spaces: Space[] = [];
  for (const path of folders)
    spaces.push(
      await loadSpace({ id: basename(resolve(path)), path, builtins: options.builtins, models, problems }),
    );
  const agents = linkAgents(spaces);
  problems.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  return { agents, problems };
}
