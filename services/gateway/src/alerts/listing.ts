import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ServiceContext, Settings } from "@watchbill/platform";
import {
  addresses,
  Fault,
  type IncidentRecord,
  IncidentRecordSchema,
  type IncidentSchema,
} from "@watchbill/protocol";
import { type Api, sees } from "../api/contract.ts";
import { readPaging } from "../api/page.ts";
import { detailOf } from "./detail.ts";
import { alertsOf, runIdOf, STATES, stateOf, titleOf } from "./incident.ts";
import { Roll } from "./roll.ts";

const ALERTS_SHOWN_MAX = 100;

function timeOf(ms: number): string | undefined {
  return ms ? new Date(ms).toISOString() : undefined;
}

/** What a sender is told. */
export function outline(record: IncidentRecord): {
  id: string;
  state: string;
  runId?: string;
  reason?: string;
} {
  const { id, reason, started, closedMs } = record;
  const runId = started || !(reason || closedMs) ? runIdOf(record) : undefined;
  return { id, state: stateOf(record), runId, reason: reason || undefined };
}

function describe(settings: Settings, record: IncidentRecord): MessageInitShape<typeof IncidentSchema> {
  const alerts = alertsOf(settings, record);
  const resolved = alerts.filter((mark) => mark.resolved).length;
  return {
    ...outline(record),
    source: record.plan?.source,
    agent: record.plan?.agent,
    title: titleOf(alerts),
    severity: alerts[0]?.severity,
    openedAt: timeOf(record.openedMs),
    closedAt: timeOf(record.closedMs),
    firing: alerts.length - resolved,
    resolved,
    overflowed: record.overflowed || undefined,
    alerts: alerts
      .filter(({ detail }) => detail.length > 0)
      .slice(0, ALERTS_SHOWN_MAX)
      .map((mark) => ({
        ...detailOf(mark),
        status: mark.resolved ? "resolved" : "firing",
        startsAt: timeOf(mark.startsMs),
      })),
  };
}

export function incidentsApi(context: ServiceContext): Pick<Api, "listIncidents"> {
  const roll = new Roll(context);
  return {
    async listIncidents({ limit, pageToken, state }, caller) {
      const { size } = readPaging({ limit, pageToken: "" });
      if (!/^([0-9a-z]+-[0-9a-f]+)?$/.test(pageToken))
        throw new Fault("INVALID_REQUEST", "pageToken: use one that a page gave.");
      if (!state.every((one) => STATES.some((known) => known === one)))
        throw new Fault("INVALID_REQUEST", `state: use any of ${STATES.join(", ")}.`);
      const rows = (await roll.rows())
        .filter(({ id, space }) => id && (!pageToken || id < pageToken) && sees(caller, space))
        .filter((row) => state.length === 0 || state.includes(row.state))
        .sort((a, b) => (a.id < b.id ? 1 : -1));
      const shown = rows.slice(0, size);
      const incidents = await Promise.all(
        shown.map(async (row) => {
          const record = (await context.store.last(addresses.incident(row.place), IncidentRecordSchema))
            ?.value;
          if (!record) roll.forget(row);
          return record?.id === row.id ? [describe(context.settings, record)] : [];
        }),
      );
      return {
        incidents: incidents.flat(),
        nextPageToken: rows.length > size ? shown.at(-1)?.id : undefined,
      };
    },
  };
}
