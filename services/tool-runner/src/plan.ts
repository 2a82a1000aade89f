import { holdingsOf } from "@watchbill/platform";
import { Effect, Fault, PATCH_TOOL, type Permit } from "@watchbill/protocol";
import type { CodeTools } from "./code/index.ts";
import type { Resources } from "./resources/index.ts";
import { commandTool } from "./tools/command.ts";
import { dockerRun } from "./tools/docker-run.ts";
import { AUXILIARY, BUILTINS, FILE_TOOLS, PLACELESS } from "./tools/index.ts";
import type { Tool } from "./tools/tool.ts";

/** A preview and a probe change nothing: one comes before the call, and the other looks for its effect. */
export type Phase = "run" | "preview" | "probe";

/** How a permit is carried out, whichever kind of tool it names. */
export interface Plan extends Partial<Record<Phase, Tool["run"]>> {
  spawns?: boolean;
  /** It is a built-in tool that needs no workspace. */
  placeless?: boolean;
  /** Its preview is a precondition, and must pass just before it runs. */
  guarded?: boolean;
  /** For how long its probe may keep failing. Absent: it has none. */
  probeSeconds?: number;
}

const PROBE_SECONDS = 10;
const BY_NAME = new Map(
  [...BUILTINS, ...AUXILIARY, ...FILE_TOOLS.map(besideWorkspace)].map((tool) => [tool.definition.name, tool]),
);

function besideWorkspace(tool: Tool): Tool {
  const moved =
    (phase: "run" | "preview", here: Tool["run"]): Tool["run"] =>
    (input, context) =>
      context.inPod?.(tool.definition.name, phase, input) ?? here(input, context);
  return { ...tool, run: moved("run", tool.run), preview: tool.preview && moved("preview", tool.preview) };
}

export async function planOf(
  permit: Permit,
  { resources, code, images }: { resources: Resources; code: CodeTools; images: string[] },
): Promise<Plan> {
  const { tool: name, command, resource, operation, effect } = permit;
  if (name === PATCH_TOOL) return { spawns: true };
  if (command) {
    const { script, precondition, probe, parameters, probeTimeoutSeconds } = command;
    const of = (source: string): Tool["run"] | undefined =>
      source ? commandTool(source, parameters).run : undefined;
    const probeSeconds = probe ? probeTimeoutSeconds : undefined;
    return {
      run: of(script),
      preview: of(precondition),
      probe: of(probe),
      spawns: true,
      guarded: precondition !== "",
      probeSeconds,
    };
  }

  const inCode = holdingsOf(resource) && (await code.find(permit));
  const found: (Tool & Pick<Plan, "probe"> & { probeTimeoutSeconds?: number }) | undefined =
    inCode ?? (resource ? await resources.operation(resource, operation) : undefined);
  const tool: Tool | undefined =
    found ?? (name === "docker_run" && images.length > 0 ? dockerRun(images) : BY_NAME.get(name));
  if (!tool) {
    const names = BUILTINS.map(({ definition }) => definition.name).join(", ");
    throw new Fault("NOT_FOUND", `There is no tool ${JSON.stringify(name)}. The built-in ones are ${names}.`);
  }
  // The sandbox holds a shell to its permit. Nothing would hold the others, and a server can reclass its tools.
  const exceeds = tool.definition.effect > effect && !tool.definition.shellArgument;
  const refusal =
    effect === Effect.READ
      ? `This call may only read, and ${name} changes things.`
      : `${name} has become riskier since this run began. Start a new run to use it.`;
  const run: Tool["run"] = exceeds ? () => Promise.reject(new Fault("FORBIDDEN", refusal)) : tool.run;
  const probeSeconds = found?.probe && (found.probeTimeoutSeconds ?? PROBE_SECONDS);
  return {
    run,
    preview: tool.preview,
    probe: found?.probe,
    spawns: tool.spawns,
    placeless: PLACELESS.includes(tool),
    guarded: found?.preview !== undefined,
    probeSeconds,
  };
}
