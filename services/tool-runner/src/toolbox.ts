import { join } from "node:path";
import type { Env, Settings } from "@watchbill/platform";
import {
  Effect,
  excerpt,
  Fault,
  messageOf,
  PATCH_TOOL,
  type Permit,
  parseArguments,
  RESULT_BYTES_MAX,
  type ToolDefinition,
  workspaceOwner,
} from "@watchbill/protocol";
import type { Declaration } from "./code/declaration.ts";
import { usesFiles } from "./code/files.ts";
import { CodeTools } from "./code/index.ts";
import { createOutputs, type Outputs } from "./output/index.ts";
import { noteBase, readPatch, readPodPatch } from "./patches.ts";
import { type Phase, type Plan, planOf } from "./plan.ts";
import type { Pods } from "./pod/pods.ts";
import type { PodWorkspace } from "./pod/workspace.ts";
import { Resources } from "./resources/index.ts";
import { createSandbox } from "./sandbox/index.ts";
import { createRedactor, credentialNames } from "./secrets.ts";
import { BUILTINS } from "./tools/index.ts";
import type { ToolContext, ToolOutput } from "./tools/tool.ts";
import { carryTrace } from "./trace-context.ts";
import { turnstile } from "./turnstile.ts";
import { startFolder } from "./workspace/hold.ts";
import { realPath } from "./workspace/paths.ts";
import { Workspace } from "./workspace/workspace.ts";

export type { ToolOutput };

const TIMEOUT_SECONDS = 120;
/** A longer timer would fire at once. */
const TIMER_MS_MAX = 2 ** 31 - 1;

export const builtinTools: ToolDefinition[] = BUILTINS.map((tool) => tool.definition);

export interface Invocation {
  permit: Permit;
  /** The real, absolute path of a folder that exists. */
  workspace: string;
  /** The folder of its space's supporting files, if there are any. */
  bundle?: string;
  signal: AbortSignal;
  traceparent?: string;
}

/** Nothing here throws: whatever goes wrong is an output that the model can read. */
export interface Toolbox extends Record<Phase, (call: Invocation) => Promise<ToolOutput>> {
  traits(permit: Permit): Promise<Pick<Plan, "guarded" | "probeSeconds">>;
  resources: Resources;
  code: CodeTools;
  outputs: Outputs;
  redact(text: string): string;
}

export interface ToolboxOptions {
  /** Absolute paths that no tool may read or change. A workspace may lie inside one. */
  hidden: string[];
  /** The program's path. Asked only when a call needs it. */
  program(name: "bwrap" | "rg"): Promise<string>;
  /** Where each tree's long output is kept. */
  outputs?: string;
  /** The tools of the trusted folder. */
  declarations?: Declaration[];
  /** Present if workspaces live in pods. */
  pods?: Pick<Pods, "open" | "baseOf">;
  settings?: Settings;
  env?: Env;
}

export function createToolbox({ settings, env = {}, pods, ...options }: ToolboxOptions): Toolbox {
  const hidden = options.hidden.map(realPath);
  const { redact, conceal } = createRedactor(settings?.secrets.patterns);
  // From the start, since a call on another runner may have left one in the workspace.
  for (const name of settings ? credentialNames(settings) : []) conceal(env[name]?.trim() ?? "");
  const outputs = createOutputs({ folder: options.outputs, redact });
  const resources = new Resources(settings ?? { resources: {} }, env, conceal);
  const code = new CodeTools(options.declarations ?? [], {
    resources,
    redact,
    settings: settings ?? { resources: {} },
  });
  const sandbox = createSandbox({
    hidden,
    program: () => options.program("bwrap"),
    settings: settings?.sandbox,
    env,
  });
  const ripgrep = (): Promise<string> => options.program("rg");
  // Two of them, so that long effects cannot hold up reads.
  const [reads, effects] = [
    turnstile(settings?.runner.processes ?? Infinity),
    turnstile(settings?.runner.processes ?? Infinity),
  ];
  const plan = (permit: Permit): Promise<Plan> =>
    planOf(permit, { resources, code, images: settings?.sandbox.images ?? [] });

  function secretOf(name: string): [string, string] {
    const value = env[name];
    if (!value)
      throw new Fault(
        "INVALID_SETTINGS",
        `This tool is granted ${name}, which is not set. Set it in the runner's environment.`,
      );
    return [name, conceal(value)];
  }

  function contextFor(
    { permit, workspace, bundle }: Invocation,
    writable: boolean,
    signal: AbortSignal,
    pod?: PodWorkspace,
  ): ToolContext {
    const { callId, workspaceId, confine, grant } = permit;
    const view = { hidden, only: confine?.paths };
    const context: ToolContext = {
      ...{ callId, workspaceId, bundle, writable, ripgrep, outputs, signal },
      workspace: new Workspace(workspace, hidden, view.only),
      sandbox: pod?.sandbox ?? sandbox,
      startFolder: async (name) =>
        pod?.startFolder(view, name, signal) ?? startFolder(context.workspace, name),
      inPod: pod && ((name, phase, input) => pod.fileTool({ ...view, name, phase, input }, context)),
      granted: grant && {
        network: grant.network,
        variables: Object.fromEntries(grant.secrets.map(secretOf)),
      },
      capture: () => outputs.capture(permit),
    };
    return context;
  }

  /** Masked before it is cut, so that no secret is cut in two. */
  function fit(permit: Permit, output: ToolOutput): ToolOutput {
    const text = redact(output.text);
    if (output.sizeBytes || Buffer.byteLength(text) <= RESULT_BYTES_MAX)
      return { ...output, text: excerpt(text) };
    const capture = outputs.capture(permit);
    capture.add(Buffer.from(text));
    return { ...output, text: excerpt(capture.text), sizeBytes: capture.cutFromBytes };
  }

  /** A pod is started only for a call that needs it, and before that call's time runs. */
  async function podFor({ permit, signal }: Invocation, planned: Plan): Promise<PodWorkspace | undefined> {
    if (!pods || !usesFiles(permit) || planned.placeless) return undefined;
    if (permit.tool === PATCH_TOOL && !(await pods.baseOf(permit))) return undefined;
    return pods.open(permit, signal);
  }

  async function act(call: Invocation, planned: Plan, phase: Phase, pod?: PodWorkspace): Promise<ToolOutput> {
    const { permit, workspace } = call;
    const { signal, clear } = limited(call);
    try {
      signal.throwIfAborted();
      const writable = phase === "run" && permit.effect !== Effect.READ;
      const tree =
        options.outputs && workspaceOwner(permit.workspaceId) && join(options.outputs, permit.workspaceId);
      const place = tree && !pods ? { workspace, signal, record: join(tree, "base.json") } : undefined;
      if (permit.tool === PATCH_TOOL && pod) return success(await readPodPatch(pod, signal, redact));
      if (permit.tool === PATCH_TOOL) return success(place ? await readPatch(sandbox, place, redact) : "");
      if (place && writable && usesFiles(permit)) await noteBase(sandbox, place);

      const { values, problem } = parseArguments(permit.arguments);
      if (problem) throw new Fault("INVALID_REQUEST", problem);
      const step = planned[phase];
      if (!step) throw new Fault("NOT_FOUND", `The tool ${JSON.stringify(permit.tool)} has no ${phase}.`);
      const result = await step(values, contextFor(call, writable, signal, pod));
      return fit(permit, typeof result === "string" ? success(result) : result);
    } finally {
      clear();
    }
  }

  async function perform(call: Invocation, phase: Phase): Promise<ToolOutput> {
    try {
      const planned = await plan(call.permit);
      const pod = await podFor(call, planned);
      if (!planned.spawns) return await act(call, planned, phase, pod);
      const pass = phase === "run" && call.permit.effect !== Effect.READ ? effects : reads;
      return await pass(call.signal, () => act(call, planned, phase, pod));
    } catch (error) {
      return { text: excerpt(redact(messageOf(error))), isError: true, interrupted: false };
    }
  }

  return {
    run: (call) => perform(call, "run"),
    preview: (call) => perform(call, "preview"),
    probe: (call) => perform(call, "probe"),
    traits: (permit) => plan(permit).catch(() => ({})),
    resources,
    code,
    outputs,
    redact,
  };
}

function success(text: string): ToolOutput {
  return { text, isError: false, interrupted: false };
}

/** One signal for both ways to stop a call, with a reason that is written for the model. */
function limited({ permit, signal, traceparent }: Invocation): { signal: AbortSignal; clear(): void } {
  const seconds = permit.command?.timeoutSeconds || TIMEOUT_SECONDS;
  const stop = new AbortController();
  if (traceparent) carryTrace(stop.signal, traceparent);
  const cancel = (): void =>
    stop.abort(
      new Fault("CANCELLED", "The call was stopped: its run was cancelled, or its runner is shutting down."),
    );
  const expire = (): void => stop.abort(new Fault("CANCELLED", `The call timed out after ${seconds} s.`));
  const timer = setTimeout(expire, Math.min(seconds * 1000, TIMER_MS_MAX));
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  return {
    signal: stop.signal,
    clear() {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
    },
  };
}
