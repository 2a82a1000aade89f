import type { Running, ServiceContext, Settings } from "@watchbill/platform";
import { Fault, GateService } from "@watchbill/protocol";
import { readPatch } from "./patch.ts";
import { checkRule } from "./policy/cel.ts";
import { submit } from "./submit.ts";

export { type Explanation, explain } from "./explain.ts";
export { checkRule };

/** Throws for the first of the deployment's rules that is not sound. */
export function checkDeployment({ rules, file }: Settings): void {
  for (const rule of rules) {
    const problem = checkRule(rule);
    if (problem) throw new Fault("INVALID_SETTINGS", `${file}: the rule ${rule.id}: ${problem}`);
  }
}

export async function startHookGate(context: ServiceContext): Promise<Running> {
  checkDeployment(context.settings);
  context.server.serve(GateService.method.submit, (request) => submit(context, request));
  context.server.serve(GateService.method.readPatch, (request) => readPatch(context, request));
  // The gate keeps nothing in memory, so the operator can take a call in flight to any other replica.
  return { stop: async () => {} };
}
