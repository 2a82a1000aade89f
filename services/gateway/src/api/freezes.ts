import { create } from "@bufbuild/protobuf";
import { readFreezes } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  AgentNames,
  addresses,
  Fault,
  type Freeze,
  FreezeSchema,
  FreezesSchema,
  SignedSchema,
  splitName,
} from "@watchbill/protocol";
import { type Api, agentsSeen, type Caller, forbidden, holds, sees } from "./contract.ts";

/** Empty for the whole deployment. */
export function spaceOfScope(scope: string): string {
  return splitName(scope).space || scope;
}

/** A freeze of the whole deployment concerns everybody. */
function seenBy(caller: Caller, freezes: Freeze[]): Freeze[] {
  return freezes.filter(({ scope }) => !scope || sees(caller, spaceOfScope(scope)));
}

export function freezesApi(context: ServiceContext): Pick<Api, "listFreezes" | "setFreeze"> {
  const { store, keys, definitions, log } = context;

  /** A freeze that named nothing would look as if it held. */
  async function resolve(scope: string, caller: Caller): Promise<string> {
    if (!scope) return scope;
    const agents = agentsSeen(caller, await definitions.current());
    return agents.some((name) => splitName(name).space === scope)
      ? scope
      : new AgentNames(agents).resolve(scope);
  }

  return {
    listFreezes: async (_, caller) => ({ freezes: seenBy(caller, (await readFreezes(context)).freezes) }),

    async setFreeze({ scope: given, frozen, reason }, caller) {
      for (;;) {
        const before = await readFreezes(context);
        const isFrozen = (name: string): boolean =>
          seenBy(caller, before.freezes).some((one) => one.scope === name);
        const scope = isFrozen(given) ? given : await resolve(given, caller);
        const space = spaceOfScope(scope);
        if (!holds(caller, "admin", space))
          throw forbidden(caller, "admin", space ? `in the space ${space}` : "in every space");
        if (!frozen && !isFrozen(scope)) {
          throw new Fault(
            "NOT_FOUND",
            `There is no freeze on ${scope || "the whole deployment"}. \`watchbill freeze --list\` shows them.`,
          );
        }
        const change = create(FreezeSchema, {
          scope,
          reason,
          by: caller.name,
          time: new Date().toISOString(),
        });
        const freezes = [...before.freezes.filter((one) => one.scope !== scope), ...(frozen ? [change] : [])];
        const value = keys.sign(FreezesSchema, create(FreezesSchema, { freezes, change, frozen }));
        if (await store.append(addresses.freezes, SignedSchema, { value, afterSeq: before.seq })) {
          log.warn({ scope, by: caller.name }, frozen ? "effects are frozen" : "a freeze is lifted");
          return { freezes: seenBy(caller, freezes) };
        }
      }
    },
  };
}
