import type { Running, ServiceContext } from "@watchbill/platform";
import { GateService } from "@watchbill/protocol";
import { submit } from "./submit.ts";

export async function startHookGate(context: ServiceContext): Promise<Running> {
  context.server.serve(GateService.method.submit, (request) => submit(context, request));
  // The gate keeps nothing in memory, so the operator can take a call in flight to any other replica.
  return { stop: async () => {} };
}
