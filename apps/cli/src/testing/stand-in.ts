import { create } from "@bufbuild/protobuf";
import { agentOf, readStarted } from "@watchbill/journal";
import type { Running, ServiceContext } from "@watchbill/platform";
import {
  ActionState,
  Effect,
  ExecuteResponseSchema,
  type Outcome,
  OutcomeSchema,
  type Permit,
  PermitSchema,
  Purpose,
  parentOf,
  parseArguments,
  RunnerService,
  required,
} from "@watchbill/protocol";
import type { Written } from "./format.ts";
import type { Selectable } from "./select.ts";

export type Recording = (call: Selectable) => NonNullable<Written["results"]>[number] | undefined;

const UNRECORDED =
  "Not run: this is a test, and it has no recorded result for this tool with these arguments.";

/** Takes the runner's place behind the gate, and runs nothing. */
export async function startStandIn(context: ServiceContext, recording: Recording): Promise<Running> {
  async function answer({ callId, tool, arguments: json, effect, purpose }: Permit): Promise<Outcome> {
    // Hooks, previews and the tree's patch find nothing to say.
    if (callId.includes("#") || purpose !== Purpose.START) return create(OutcomeSchema);
    const started = required(await readStarted(context, required(parentOf(callId), "run")), "run");
    const recorded = recording({ tool, agent: agentOf(started), arguments: parseArguments(json).values });
    const { text, error, state } = recorded ?? { text: UNRECORDED, error: true };
    const isError = error ?? (state === "failed" || state === "denied" || state === "uncertain");
    const usual = effect === Effect.READ ? "unspecified" : isError ? "failed" : "attempted";
    const key = (state ?? usual).toUpperCase() as keyof typeof ActionState;
    return create(OutcomeSchema, { text, isError, state: ActionState[key] });
  }

  context.server.serve(RunnerService.method.execute, async ({ permit }) =>
    create(ExecuteResponseSchema, {
      outcome: await answer(context.keys.open("hook-gate", PermitSchema, permit)),
    }),
  );
  return { stop: async () => {} };
}
