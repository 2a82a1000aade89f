import { digestOf, type Holding, type Settings } from "@watchbill/platform";
import { Effect, strictest } from "@watchbill/protocol";
import type { Operation } from "../resources/contract.ts";
import type { Resources } from "../resources/index.ts";
import type { ToolContext } from "../tools/tool.ts";
import type { Need } from "./declaration.ts";
import { exec } from "./exec.ts";

type Use = (input: unknown, context: ToolContext) => Promise<unknown>;

/** A need that the deployment meets. */
export interface Binding {
  name: string;
  holding: Holding;
  /** Of its riskiest operation. The sandbox counts as a read, since it is held to the tool's own class. */
  effect: Effect;
  uses: [string, Use][];
}

function useOf({ definition: { name, effect }, run }: Operation): Use {
  return async (input, context) => {
    if (effect !== Effect.READ && !context.writable)
      throw new Error(`${name} changes things, and a probe may only read.`);
    // A resource knows a repeat by this id, and one call of a tool may make several changes.
    const callId = `${context.callId}/${digestOf(JSON.stringify([name, input])).slice(0, 12)}`;
    const output = await run(input, { ...context, callId });
    if (typeof output === "string") return output;
    if (output.isError || output.interrupted) throw new Error(output.text);
    return output.text;
  };
}

/** Throws if the deployment does not meet the need. */
export async function bind(
  { binding: name, kind, ops }: Need,
  { resources, settings }: { resources: Resources; settings: Pick<Settings, "resources"> },
): Promise<Binding> {
  if (kind === "sandbox") {
    const unknown = ops.find((op) => op !== "exec");
    if (unknown) throw new Error(`The sandbox has no ${unknown}. Its one operation is exec.`);
    const holding = { resource: "workspace", write: false };
    return { name, holding, effect: Effect.READ, uses: [["exec", exec]] };
  }
  if (settings.resources[name]?.kind !== kind)
    throw new Error(`It needs a resource "${name}" of the kind ${kind}. Declare that in watchbill.yaml.`);
  const operations = await Promise.all(ops.map((op) => resources.operation(name, op)));
  const effect = strictest<Effect>(Effect.READ, ...operations.map(({ definition }) => definition.effect));
  return {
    name,
    effect,
    holding: { resource: name, write: effect !== Effect.READ },
    uses: operations.map((operation) => [operation.definition.name, useOf(operation)]),
  };
}
