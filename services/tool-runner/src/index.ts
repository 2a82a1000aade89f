import { create } from "@bufbuild/protobuf";
import type { Env, Running, ServiceContext, Settings } from "@watchbill/platform";
import {
  DiscoverResponseSchema,
  ExecuteResponseSchema,
  RunnerService,
  type ToolDefinition,
} from "@watchbill/protocol";
import { keepBundles } from "./bundles.ts";
import { loadDeclarations } from "./code/index.ts";
import { createKeepers } from "./output/keepers.ts";
import { Pods } from "./pod/pods.ts";
import { sweepPods } from "./pod/sweep.ts";
import { Resources } from "./resources/index.ts";
import { Runner } from "./runner.ts";
import { hasEngine } from "./sandbox/index.ts";
import { createToolbox, type ToolboxOptions } from "./toolbox.ts";
import { dockerRun } from "./tools/docker-run.ts";
import { keepWorkspaces } from "./workspaces.ts";

export { diagnoseSandbox } from "./sandbox/index.ts";
export { builtinTools } from "./toolbox.ts";

export interface RunnerOptions extends Pick<ToolboxOptions, "hidden" | "program"> {
  env: Env;
  /** Where trees that were given no folder get one, where their long output goes, and where spaces' files are unpacked. */
  workspaces: string;
  outputs: string;
  bundles: string;
  /** How long a stop waits for effects in flight. Absent: until they end. */
  stopGraceMs?: number;
}

/** The tools of the deployment's resources, as far as they are known without a connection or a credential. */
export async function declaredTools(settings: Settings): Promise<ToolDefinition[]> {
  return (await new Resources(settings, {}, (secret) => secret).tools({ discovered: false })).tools;
}

export async function startToolRunner(context: ServiceContext, options: RunnerOptions): Promise<Running> {
  const { settings, server, definitions, log } = context;
  const pods =
    settings.sandbox.kind === "pod" ? new Pods(context, options.env, options.workspaces) : undefined;
  const toolbox = createToolbox({
    ...options,
    settings,
    pods,
    declarations: await loadDeclarations(settings),
  });
  const workspaces = keepWorkspaces(context, options);
  const sweeping = pods && sweepPods(context, pods.namespace);
  const runner = new Runner(context, toolbox, {
    workspace: workspaces.of,
    bundle: keepBundles(definitions, options.bundles),
    keepers: pods && createKeepers(context, toolbox.outputs),
  });

  server.serve(RunnerService.method.execute, async (request) =>
    create(ExecuteResponseSchema, { outcome: await runner.execute(request) }),
  );
  let reported: string[] = [];
  server.serve(RunnerService.method.discover, async () => {
    const { tools, silent } = await toolbox.resources.tools({ discovered: true });
    for (const [resource, why] of silent)
      log.error({ resource }, `its tools could not be listed: ${toolbox.redact(why)}`);
    const inCode = await toolbox.code.list([...silent.keys()]);
    for (const problem of inCode.problems)
      if (!reported.includes(problem)) log.error(toolbox.redact(problem));
    reported = inCode.problems;
    tools.push(...inCode.tools);
    const { images } = settings.sandbox;
    if (images.length > 0 && !pods && (await hasEngine(options.env)))
      tools.push(dockerRun(images).definition);
    return create(DiscoverResponseSchema, { tools, silent: [...silent.keys()] });
  });
  return {
    async stop() {
      await Promise.all([runner.stop(options.stopGraceMs), workspaces.stop(), sweeping?.stop()]);
      await toolbox.resources.close();
    },
  };
}
