import { create } from "@bufbuild/protobuf";
import type { Env } from "@watchbill/platform";
import { type Effect, type ToolDefinition, ToolDefinitionSchema } from "@watchbill/protocol";
import type { z } from "zod";
import { parseInput, schemaText, type ToolContext, type ToolOutput } from "../tools/tool.ts";

/** What a resource may use of the runner. */
export interface Host {
  /** The resource's name in the deployment's file. */
  name: string;
  env: Env;
  /** Every credential goes through this. From then on it is masked in all output. */
  conceal(secret: string): string;
}

export type CallContext = Pick<ToolContext, "callId" | "signal" | "capture">;

/** Plain text is a success. It throws only if it is sure that nothing was changed, and else says `interrupted`. */
type Act<Input> = (input: Input, context: CallContext) => Promise<string | ToolOutput>;

export interface Operation {
  definition: ToolDefinition;
  run: Act<unknown>;
  /** Changes nothing. Tells the approver what would change, or throws if the call should not be made. */
  preview?: Act<unknown>;
  /** One look. It succeeds once the effect is in place, and throws or gives an error until then. */
  probe?: Act<unknown>;
  probeTimeoutSeconds?: number;
}

export interface Resource {
  /** Opening a resource connects to nothing. Only a kind that `discovers` may do so here. */
  operations(): Promise<Operation[]>;
  close?(): Promise<void>;
}

export interface Kind {
  /** Its operations are known only once it has been asked. */
  discovers?: boolean;
  /** Checks the declaration, less the keys that all kinds share, and throws a ZodError. It reads no credential yet. */
  open(declaration: unknown, host: Host): Resource;
}

export function defineOperation<Input>(operation: {
  name: string;
  description: string;
  effect: Effect;
  input: z.ZodType<Input>;
  run: Act<Input>;
  preview?: Act<Input>;
  probe?: Act<Input>;
  probeTimeoutSeconds?: number;
}): Operation {
  const { input, run, preview, probe, probeTimeoutSeconds, ...about } = operation;
  const checked =
    (act: Act<Input>): Act<unknown> =>
    async (given, context) =>
      act(parseInput(input, given), context);
  return {
    definition: create(ToolDefinitionSchema, {
      ...about,
      inputSchema: schemaText(input),
      previews: preview !== undefined,
    }),
    run: checked(run),
    preview: preview && checked(preview),
    probe: probe && checked(probe),
    probeTimeoutSeconds,
  };
}
