import { create } from "@bufbuild/protobuf";
import { readFreezes } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { addresses, Fault, FreezeSchema, FreezesSchema, SignedSchema, splitName } from "@watchbill/protocol";
import type { Api } from "./contract.ts";

export function freezesApi(context: ServiceContext): Pick<Api, "listFreezes" | "setFreeze"> {
  const { store, keys, definitions, log } = context;

  /** A freeze that named nothing would look as if it held. */
  async function resolve(scope: string): Promise<string> {
    if (!scope) return scope;
    const { agents, names } = await definitions.current();
    return [...agents.keys()].some((name) => splitName(name).space === scope) ? scope : names.resolve(scope);
  }

  return {
    listFreezes: async () => ({ freezes: (await readFreezes(context)).freezes }),

    async setFreeze({ scope: given, frozen, reason }, caller) {
      for (;;) {
        const before = await readFreezes(context);
        const isFrozen = (name: string): boolean => before.freezes.some((one) => one.scope === name);
        const scope = isFrozen(given) ? given : await resolve(given);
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
          return { freezes };
        }
      }
    },
  };
}
