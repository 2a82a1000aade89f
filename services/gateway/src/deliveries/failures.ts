import type { ServiceContext } from "@watchbill/platform";
import { type Address, addresses, DeliverySchema, Fault } from "@watchbill/protocol";
import type { Api } from "../api/contract.ts";
import { page } from "../api/page.ts";

/** A failure's record is also what has it tried again: its destination follows these subjects. */
export function failureAddress({ destination = "*", id = "*" }): Address {
  return addresses.delivery(`failed.${destination}.${id}`);
}

export function deliveriesApi({ store, log }: ServiceContext): Pick<Api, "listDeliveries" | "retryDelivery"> {
  return {
    async listDeliveries(request) {
      const { items, nextPageToken } = await page(
        request,
        (after) => store.oldestFirst(failureAddress({}), DeliverySchema, after),
        (delivery) => delivery,
      );
      return { deliveries: items, nextPageToken };
    },

    async retryDelivery({ id }, caller) {
      for (;;) {
        const stored =
          /^[0-9a-f]{32}$/.test(id) && (await store.next(failureAddress({ id }), DeliverySchema, 0));
        if (!stored) {
          throw new Fault(
            "NOT_FOUND",
            `There is no failed delivery ${JSON.stringify(id.slice(0, 200))}. It may have gone through. GET /v1/deliveries lists them.`,
          );
        }
        const value = { ...stored.value, status: "retrying", nextAttemptAt: new Date().toISOString() };
        if (await store.append(failureAddress(value), DeliverySchema, { value, afterSeq: stored.seq })) {
          log.info({ deliveryId: id, by: caller.name }, "a delivery is retried by hand");
          return { delivery: value };
        }
      }
    },
  };
}
