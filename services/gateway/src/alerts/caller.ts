import { create } from "@bufbuild/protobuf";
import { type IncidentRecord, OriginSchema, required } from "@watchbill/protocol";
import type { Caller } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import { detailOf } from "./detail.ts";
import { alertsOf, titleOf } from "./incident.ts";
import { sourceIdentity } from "./senders.ts";

/** Who acts for an incident. The sender's own roles were checked when its alerts came in. */
export function callerFor({ settings, stopping }: GatewayContext, record: IncidentRecord): Caller {
  const { source, externalId } = required(record.plan, "plan");
  const alerts = alertsOf(settings, record);
  const url = alerts[0] && detailOf(alerts[0]).url;
  const origin = create(OriginSchema, {
    source,
    externalId,
    url,
    incident: record.id,
    title: titleOf(alerts),
  });
  return { ...sourceIdentity(source), origin, signal: stopping };
}
