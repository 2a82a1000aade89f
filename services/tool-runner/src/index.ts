import { create } from "@bufbuild/protobuf";
import type { Running, ServiceContext } from "@watchbill/platform";
import { ExecuteResponseSchema, RunnerService } from "@watchbill/protocol";
import { keepBundles } from "./bundles.ts";
import { Runner } from "./runner.ts";
import { createToolbox } from "./toolbox.ts";
import { keepWorkspaces } from "./workspaces.ts";

export { builtinTools } from "./toolbox.ts";

export interface RunnerOptions
  extends Omit<Parameters<typeof createToolbox>[0], "processesMax" | "secretPatterns"> {
  /** Where trees that were given no folder get an empty one. */
  workspaces: string;
  /** Where spaces' supporting files are unpacked. */
  bundles: string;
  /** How long a stop waits for effects in flight. Absent: until they end. */
  stopGraceMs?: number;
}

export async function startToolRunner(context: ServiceContext, options: RunnerOptions): Promise<Running> {
  const workspaces = keepWorkspaces(context, options.workspaces);
  const toolbox = createToolbox({
    ...options,
    processesMax: context.settings.runner.processes,
    secretPatterns: context.settings.secrets.patterns,
  });
  const runner = new Runner(context, toolbox, {
    workspace: workspaces.of,
    bundle: keepBundles(context.definitions, options.bundles),
  });
  context.server.serve(RunnerService.method.execute, async (request) =>
    create(ExecuteResponseSchema, { outcome: await runner.execute(request) }),
  );
  return {
    async stop() {
      await Promise.all([runner.stop(options.stopGraceMs), workspaces.stop()]);
    },
  };
}
