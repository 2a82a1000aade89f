import type { Gauge, ServiceContext } from "@watchbill/platform";
import { DeliverySchema } from "@watchbill/protocol";
import { failureAddress } from "./failures.ts";

const COUNTED_MAX = 1000;

export async function deliveryGauges({ store }: ServiceContext): Promise<Gauge[]> {
  const statuses: string[] = [];
  for await (const { value } of store.quickly(failureAddress({}), DeliverySchema, 0))
    if (statuses.push(value.status) === COUNTED_MAX) break;
  return [
    {
      name: "watchbill.deliveries.failing",
      unit: "{notice}",
      description: `Notices that a destination has not taken, up to ${COUNTED_MAX}`,
      series: ["retrying", "abandoned"].map((status) => [
        statuses.filter((one) => one === status).length,
        { status },
      ]),
    },
  ];
}
