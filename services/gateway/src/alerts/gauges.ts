import type { Gauge, ServiceContext } from "@watchbill/platform";
import { Roll } from "./roll.ts";

const OPEN = ["held", "investigating", "investigated", "failed"];

export function incidentGauges(context: ServiceContext): () => Promise<Gauge[]> {
  const roll = new Roll(context);
  return async () => {
    const rows = await roll.rows();
    return [
      {
        name: "watchbill.incidents",
        unit: "{incident}",
        description: "Incidents whose alerts still fire",
        series: OPEN.map((state) => [rows.filter((row) => row.id && row.state === state).length, { state }]),
      },
    ];
  };
}
