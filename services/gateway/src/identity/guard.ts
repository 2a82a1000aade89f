import type { ServiceContext } from "@watchbill/platform";
import { type Api, type Caller, forbidden, holds } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import { CallerLimits } from "./limits.ts";
import { RULES, type Rule } from "./rules.ts";

function bounded(api: Api, limits: CallerLimits): Api {
  return {
    ...api,
    watchRun: (request, caller) => limits.streaming(caller, () => api.watchRun(request, caller)),
    createRun: (request, caller) =>
      request.wait
        ? limits.waiting(caller, () => api.createRun(request, caller))
        : api.createRun(request, caller),
  };
}

/** The same API, refusing callers who lack the role for a request, or who ask too much. */
export function guarded(context: ServiceContext, api: Api): Pick<GatewayContext, "api" | "vet"> {
  const limits = new CallerLimits(context.settings.callers);

  async function vet(method: keyof Api, caller: Caller): Promise<void> {
    const { role, scope } = RULES[method];
    await limits.count(caller);
    if (holds(caller, role)) return;
    if (scope === "deployment") throw forbidden(caller, role, "in every space");
    const spaces = caller.grants.flatMap((grant) => grant.spaces ?? []);
    if (!spaces.some((space) => holds(caller, role, space))) throw forbidden(caller, role);
  }

  const methods = Object.entries(bounded(api, limits)).map(([method, handle]) => {
    const { role, scope } = RULES[method as keyof Api] as Rule<unknown>;
    const checked = async (request: never, caller: Caller): Promise<unknown> => {
      await vet(method as keyof Api, caller);
      if (holds(caller, role) || typeof scope === "string") return handle(request, caller);
      return handle((await scope(request, { context, caller, role })) as never, caller);
    };
    return [method, checked];
  });
  return { api: Object.fromEntries(methods), vet };
}
