import { closeSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import {
  type Address,
  addresses,
  messageOf,
  type Permit,
  parseArguments,
  ReceiptSchema,
  workspaceOwner,
} from "@watchbill/protocol";
import { readOutput } from "../tools/read-output.ts";
import type { Outputs } from "./index.ts";

/** For runners that share no disk: which of them has each long output. */
export interface Keepers {
  /** Records the outputs that a result names. */
  note(permit: Permit, text: string): Promise<void>;
  /** The other runner that has what a call wants to read. */
  find(permit: Permit): Promise<string | undefined>;
}

function recordOf({ workspaceId }: Permit, id: unknown): Address | undefined {
  const owner = workspaceOwner(workspaceId);
  const sound = owner && typeof id === "string" && /^[0-9a-f]{16}$/.test(id);
  return sound ? addresses.record("receipt", `${owner}~output-${id}`) : undefined;
}

export function createKeepers({ store, instance, log }: ServiceContext, outputs: Outputs): Keepers {
  function has(permit: Permit, id: unknown): boolean {
    try {
      closeSync(outputs.open(permit, String(id)).fd);
      return true;
    } catch {
      return false;
    }
  }
  return {
    async note(permit, text) {
      const receipt = create(ReceiptSchema, { kind: { case: "keptBy", value: instance } });
      for (const id of new Set(text.match(/(?<=read_output, id )\w+/g))) {
        const address = recordOf(permit, id);
        // The call has been carried out, and its result matters more.
        if (address && has(permit, id))
          await store.push(address, ReceiptSchema, receipt).catch((error) => log.warn(messageOf(error)));
      }
    },
    async find(permit) {
      if (permit.tool !== readOutput.definition.name) return undefined;
      const id = Object(parseArguments(permit.arguments).values).id;
      const address = !has(permit, id) && recordOf(permit, id);
      const kind = address ? (await store.last(address, ReceiptSchema))?.value.kind : undefined;
      return kind?.case === "keptBy" && kind.value !== instance ? kind.value : undefined;
    },
  };
}
