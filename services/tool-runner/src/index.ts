import { mkdirSync, realpathSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import type { Running, ServiceContext } from "@watchbill/platform";
import { ExecuteResponseSchema, RunnerService } from "@watchbill/protocol";
import { Runner } from "./runner.ts";
import { createToolbox } from "./toolbox.ts";

export { builtinTools } from "./toolbox.ts";

/** Inside the 30 seconds that Kubernetes gives a pod by default. */
const STOP_GRACE_MS = 25_000;

export type RunnerOptions = Parameters<typeof createToolbox>[0] & {
  /** Where trees that were given no folder get an empty one. */
  workspaces: string;
};

export async function startToolRunner(context: ServiceContext, options: RunnerOptions): Promise<Running> {
  mkdirSync(options.workspaces, { recursive: true });
  const runner = new Runner(context, createToolbox(options), realpathSync(options.workspaces));
  context.server.serve(RunnerService.method.execute, async (request) =>
    create(ExecuteResponseSchema, { outcome: await runner.execute(request) }),
  );
  return { stop: () => runner.stop(STOP_GRACE_MS) };
}
