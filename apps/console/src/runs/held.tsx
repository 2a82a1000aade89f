import type { ReactNode } from "react";
import { usePolled } from "../gateway/queries.ts";
import { Status } from "../parts/status.tsx";
import { Ago } from "../parts/time.tsx";

interface Incident {
  id: string;
  title: string;
  reason?: string;
  source: string;
  severity: string;
  firing: number;
  openedAt: string;
}

/** Alerts that are firing and that no run is looking at. */
export function HeldIncidents(): ReactNode {
  const { data } = usePolled<{ incidents: Incident[]; nextPageToken?: string }>(
    "/v1/incidents?state=held&limit=10",
    5000,
  );
  if (!data?.incidents.length) return null;
  return (
    <section className="card">
      <h2>Incidents that no run is investigating</h2>
      <ul className="stack">
        {data.incidents.map(({ id, title, reason, source, severity, firing, openedAt }) => (
          <li key={id}>
            <p className="line">
              <Status state="held" />
              <strong>{title}</strong>
              <span className="muted">
                {[severity, `${firing} firing`, source].filter(Boolean).join(" · ")} · <Ago time={openedAt} />
              </span>
            </p>
            <p>{reason}</p>
          </li>
        ))}
      </ul>
      {data.nextPageToken && (
        <p className="muted">These are the newest. GET /v1/incidents?state=held has all.</p>
      )}
    </section>
  );
}
