import { join } from "node:path";
import { codeFolder, loadCode, type Settings } from "@watchbill/platform";
import { Fault, messageOf, type Permit, type ToolDefinition } from "@watchbill/protocol";
import type { Resources } from "../resources/index.ts";
import { type Declaration, readDeclaration } from "./declaration.ts";
import { bind } from "./needs.ts";
import { type CodeTool, codeTool } from "./tool.ts";

export async function loadDeclarations(settings: Settings): Promise<Declaration[]> {
  const { tools } = await loadCode(settings);
  const folder = codeFolder(settings) ?? "";
  return [...tools].map(([name, { value, file }]) => readDeclaration(name, value, join(folder, file)));
}

interface Surroundings {
  resources: Resources;
  settings: Pick<Settings, "resources">;
  redact(text: string): string;
}

/** The tools of the trusted folder. Each is bound anew when it is used, since a server's operations can change. */
export class CodeTools {
  readonly #declarations: Declaration[];
  readonly #surroundings: Surroundings;

  constructor(declarations: Declaration[], surroundings: Surroundings) {
    this.#declarations = declarations;
    this.#surroundings = surroundings;
  }

  /** A tool that needs one of the `silent` resources is left out, and that is no problem of its own. */
  async list(silent: string[]): Promise<{ tools: ToolDefinition[]; problems: string[] }> {
    const tools: ToolDefinition[] = [];
    const problems: string[] = [];
    for (const one of this.#declarations) {
      if (one.needs.some(({ binding, kind }) => kind !== "sandbox" && silent.includes(binding))) continue;
      try {
        tools.push((await this.#bound(one)).definition);
      } catch (error) {
        problems.push(`${one.file}: the tool ${one.name} is not offered. ${messageOf(error)}`);
      }
    }
    return { tools, problems };
  }

  async find({ operation, resource }: Permit): Promise<CodeTool> {
    const declaration = this.#declarations.find(({ name }) => name === operation);
    if (!declaration) throw new Fault("NOT_FOUND", `The trusted folder no longer has the tool ${operation}.`);
    const tool = await this.#bound(declaration);
    // The gate has checked the grants of what the permit names, and no others.
    if (tool.definition.resource === resource) return tool;
    throw new Fault("FORBIDDEN", `The needs of ${operation} have changed. Start a new run to use it.`);
  }

  async #bound(declaration: Declaration): Promise<CodeTool> {
    const bindings = await Promise.all(declaration.needs.map((need) => bind(need, this.#surroundings)));
    return codeTool(declaration, bindings, this.#surroundings.redact);
  }
}
