import type { Running, ServiceContext } from "@watchbill/platform";
import { publish } from "./publish.ts";
import { type LoadOptions, loadSpaces, type Problem } from "./spaces/index.ts";

export type { Problem };

export interface RegistryOptions extends LoadOptions {
  spaces: string;
  /** The real path of the folder that new trees work in, or "" to give each an empty one. */
  workspace: string;
  onProblem?(problem: Problem): void;
}

export async function startRegistry(context: ServiceContext, options: RegistryOptions): Promise<Running> {
  const { log } = context;
  const logProblem = ({ severity, message, ...where }: Problem): void =>
    log[severity === "error" ? "error" : "warn"](where, message);

  const { agents, problems } = await loadSpaces(options.spaces, options);
  for (const problem of problems) (options.onProblem ?? logProblem)(problem);
  const catalog = await publish(context, { agents, workspace: options.workspace });
  log.info({ catalog, agents: agents.length }, "published");
  return { stop: async () => {} };
}
