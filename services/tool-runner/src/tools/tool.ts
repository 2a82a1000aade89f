import { create } from "@bufbuild/protobuf";
import {
  describeIssues,
  type Effect,
  Fault,
  type ToolDefinition,
  ToolDefinitionSchema,
} from "@watchbill/protocol";
import { z } from "zod";
import type { Capture } from "../output/capture.ts";
import type { Outputs } from "../output/index.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface ToolOutput {
  text: string;
  isError: boolean;
  /** A command had started and was killed, so its effect is unknown. */
  interrupted: boolean;
  /** Of the whole output, if it was cut. */
  sizeBytes?: number;
  /** For a preview, a digest of what would be replaced. */
  basis?: string;
}

/** All that a tool may reach. */
export interface ToolContext {
  callId: string;
  /** Takes output of any size, and keeps what the model is not shown. */
  capture(): Capture;
  outputs: Outputs;
  /** The permit's, which names the tree whose outputs may be read. */
  workspaceId: string;
  /** What the deployment has granted to a command tool. */
  granted?: { network: boolean; variables: Record<string, string> };
  /** Only file tools may open its files, since only they are sure to run where it is. */
  workspace: Workspace;
  /** Checks a folder for a command to start in, and gives its plain name. */
  startFolder(name: string): Promise<string>;
  /** Present if the workspace is in a pod. It runs a file tool there. */
  inPod?(name: string, phase: "run" | "preview", input: unknown): Promise<string | ToolOutput>;
  bundle?: string;
  writable: boolean;
  sandbox: Sandbox;
  ripgrep(): Promise<string>;
  /** Fires when the call is cancelled or out of time. Its reason says which. */
  signal: AbortSignal;
}

export interface Tool {
  definition: ToolDefinition;
  /** It starts a process, and so waits its turn. */
  spawns?: boolean;
  /** Plain text is a success. It throws only if nothing was changed. */
  run(input: unknown, context: ToolContext): Promise<string | ToolOutput>;
  /** What the call would change, for an approver. */
  preview?: Tool["run"];
}

export function captured({ text, cutFromBytes }: Capture, ifEmpty: string, note = ""): ToolOutput {
  return { text: (text || ifEmpty) + note, isError: false, interrupted: false, sizeBytes: cutFromBytes };
}

export const pathSchema = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !path.includes("\0"), "A path cannot hold a NUL");

/** Zod would spell out the bounds of a safe integer in every prompt. */
export const countSchema = z.int().min(1).meta({ maximum: undefined });

export function schemaText(input: z.ZodType): string {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
  return JSON.stringify(schema);
}

export function defineTool<Input>(tool: {
  name: string;
  description: string;
  effect: Effect;
  optIn?: boolean;
  spawns?: boolean;
  shellArgument?: keyof Input & string;
  input: z.ZodType<Input>;
  run(input: Input, context: ToolContext): Promise<string | ToolOutput>;
  preview?(input: Input, context: ToolContext): ToolOutput | Promise<ToolOutput>;
}): Tool {
  const { input, run, preview, spawns, ...about } = tool;
  return {
    definition: create(ToolDefinitionSchema, {
      ...about,
      inputSchema: schemaText(input),
      previews: preview !== undefined,
    }),
    spawns,
    preview: preview && (async (given, context) => preview(parseInput(input, given), context)),
    run: async (given, context) => run(parseInput(input, given), context),
  };
}

export function parseInput<Input>(schema: z.ZodType<Input>, given: unknown): Input {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new Fault("INVALID_REQUEST", `Correct the arguments and call again. ${describeIssues(parsed.error)}`);
}
