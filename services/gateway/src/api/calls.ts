import { findCall } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { Fault, isId } from "@watchbill/protocol";
import type { Api } from "./contract.ts";

export function callsApi({ store }: ServiceContext): Pick<Api, "getCall"> {
  return {
    async getCall({ id }) {
      const call = isId(id) ? await findCall(store, id) : undefined;
      if (!call)
        throw new Fault("NOT_FOUND", "There is no such call. A run's events give the ids of its calls.");
      const { use, outcome } = call;
      return {
        id,
        tool: use.name,
        arguments: use.arguments,
        result: outcome?.text,
        isError: outcome?.isError,
      };
    },
  };
}
