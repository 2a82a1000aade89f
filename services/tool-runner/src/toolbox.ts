import {
  Effect,
  excerpt,
  Fault,
  messageOf,
  type Permit,
  parseArguments,
  type ToolDefinition,
} from "@watchbill/protocol";
import { createOutputs } from "./output/index.ts";
import { createSandbox } from "./sandbox/index.ts";
import { createRedactor } from "./secrets.ts";
import { commandTool } from "./tools/command.ts";
import { AUXILIARY, BUILTINS } from "./tools/index.ts";
import type { Tool, ToolOutput } from "./tools/tool.ts";
import { turnstile } from "./turnstile.ts";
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
}

/** No method throws: whatever goes wrong is an output that the model can read. */
export interface Toolbox {
  run(call: Invocation): Promise<ToolOutput>;
  /** One attempt of the command's probe, with the workspace read-only. No error: the effect is in place. */
  probe(call: Invocation): Promise<ToolOutput>;
  /** Changes nothing. Gives the diff of a write or an edit, or runs a command's precondition. */
  preview(call: Invocation): Promise<ToolOutput>;
}

export function createToolbox(options: {
  /** Absolute paths that no tool may read or change. A workspace may lie inside one. */
  hidden: string[];
  /** The program's path. Asked only when a call needs it. */
  program: (name: "bwrap" | "rg") => Promise<string>;
  /** How many reads that start a process may run at once, and as many other calls. */
  processesMax?: number;
  /** The deployment's own patterns of secrets. */
  secretPatterns?: string[];
}): Toolbox {
  const hidden = options.hidden.map(realPath);
  const redact = createRedactor(options.secretPatterns);
  const outputs = createOutputs({ redact });
  const sandbox = createSandbox({ hidden, program: () => options.program("bwrap") });
  const ripgrep = (): Promise<string> => options.program("rg");

  async function perform(call: Invocation, choose: Choice, writable: boolean): Promise<ToolOutput> {
    const { signal, clear } = limited(call);
    try {
      signal.throwIfAborted();
      const context = {
        workspace: new Workspace(call.workspace, hidden, call.permit.confine?.paths),
        callId: call.permit.callId,
        capture: () => outputs.capture(call.permit),
        bundle: call.bundle,
        writable,
        sandbox,
        ripgrep,
        signal,
      };
      const result = await choose(call.permit).run(valuesOf(call.permit), context);
      const output =
        typeof result === "string" ? { text: result, isError: false, interrupted: false } : result;
      return { ...output, text: redact(excerpt(output.text)) };
    } catch (error) {
      return { text: redact(excerpt(messageOf(error))), isError: true, interrupted: false };
    } finally {
      clear();
    }
  }

  // Two of them, so that long effects cannot hold up reads.
  const [reads, effects] = [
    turnstile(options.processesMax ?? Infinity),
    turnstile(options.processesMax ?? Infinity),
  ];
  return {
    run(call) {
      const { command, tool, effect } = call.permit;
      const job = (): Promise<ToolOutput> => perform(call, toolOf, effect !== Effect.READ);
      if (!command && !BUILTINS.some((one) => one.spawns && one.definition.name === tool)) return job();
      return (effect === Effect.READ ? reads : effects)(call.signal, job);
    },
    preview: (call) => reads(call.signal, () => perform(call, previewOf, false)),
    probe: (call) => reads(call.signal, () => perform(call, probeOf, false)),
  };
}

type Choice = (permit: Permit) => Pick<Tool, "run">;

function toolOf({ tool: name, command, effect }: Permit): Pick<Tool, "run"> {
  if (command) return commandTool(command.script, command.parameters);
  const tool = [...BUILTINS, ...AUXILIARY].find(({ definition }) => definition.name === name);
  if (!tool) {
    const names = builtinTools.map((definition) => definition.name).join(", ");
    throw new Fault("NOT_FOUND", `There is no tool ${JSON.stringify(name)}. The built-in ones are ${names}.`);
  }
  // The sandbox holds a shell to its permit. Nothing would hold the others.
  if (effect === Effect.READ && tool.definition.effect !== Effect.READ && !tool.definition.shellArgument) {
    throw new Fault("FORBIDDEN", `This call may only read, and ${name} changes files.`);
  }
  return tool;
}

function previewOf({ tool, command }: Permit): Pick<Tool, "run"> {
  if (command) return commandTool(command.precondition, command.parameters);
  const run = BUILTINS.find(({ definition }) => definition.name === tool)?.preview;
  if (!run) throw new Fault("NOT_FOUND", `The tool ${JSON.stringify(tool)} has no preview.`);
  return { run };
}

function probeOf({ tool, command }: Permit): Pick<Tool, "run"> {
  if (!command?.probe) throw new Fault("NOT_FOUND", `The tool ${JSON.stringify(tool)} has no probe.`);
  return commandTool(command.probe, command.parameters);
}

function valuesOf({ arguments: text }: Permit): object {
  const { values, problem } = parseArguments(text);
  if (problem) throw new Fault("INVALID_REQUEST", problem);
  return values;
}

/** One signal for both ways to stop a call, with a reason that is written for the model. */
function limited({ permit, signal }: Invocation): { signal: AbortSignal; clear(): void } {
  const seconds = permit.command?.timeoutSeconds || TIMEOUT_SECONDS;
  const stop = new AbortController();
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
