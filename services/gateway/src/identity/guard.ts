import type { ServiceContext } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import { type Api, type Caller, forbidden, holds } from "../api/contract.ts";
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
export function guarded(context: ServiceContext, api: Api): Api {
  const limits = new CallerLimits(context.settings.callers);
  const methods = Object.entries(bounded(api, limits)).map(([method, handle]) => {
    const { role, scope } = RULES[method as keyof Api] as Rule<unknown>;
    const checked = async (request: never, caller: Caller): Promise<unknown> => {
      await limits.count(caller);
      if (holds(caller, role)) return handle(request, caller);
      if (caller.grants.length === 0) {
        throw new Fault(
          "FORBIDDEN",
          `${caller.name} is signed in but has no role. An admin can give one to any of their groups, under \`groups\` in the settings.`,
        );
      }
      if (scope === "deployment") throw forbidden(caller, role, "in every space");
      const spaces = caller.grants.flatMap((grant) => grant.spaces ?? []);
      if (!spaces.some((space) => holds(caller, role, space))) throw forbidden(caller, role);
      return handle(
        scope === "handler" ? request : ((await scope(request, { context, caller, role })) as never),
        caller,
      );
    };
    return [method, checked];
  });
  return Object.fromEntries(methods);
}
