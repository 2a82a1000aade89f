import type { Run } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useMay } from "../gateway/roles.ts";
import { agentLink, rootOf, runLink } from "../parts/ids.ts";
import { OutsideLink } from "../parts/outside-link.tsx";
import { Status } from "../parts/status.tsx";
import { Ago } from "../parts/time.tsx";
import { useSession } from "../session/index.tsx";
import { Cancel } from "./cancel.tsx";

export function RunHeading({ run }: { run: Run }): ReactNode {
  const { id, space, agentID, origin, followUp, applies, traceId } = run;
  const trace = useSession().traceUrl(traceId);
  const may = useMay();
  return (
    <header className="run-heading">
      <div className="line spread">
        <h1>{run.title || id}</h1>
        {!run.finishedAt && may("dispatcher", space) && <Cancel id={id} />}
      </div>
      <p className="line muted">
        <span role="status">
          <Status state={run.status} />
        </span>
        <Link href={agentLink(`${space}/${agentID}`)}>{agentID}</Link>
        <span>
          started <Ago time={run.startedAt} /> {run.requester && `by ${run.requester}`}
        </span>
        <code>{id}</code>
        {followUp && <Link href={runLink(followUp)}>Follows {followUp}</Link>}
        {applies && <Link href={runLink(applies)}>Proposed in {rootOf(applies)}</Link>}
        {origin?.url && (
          <span>
            <OutsideLink href={origin.url}>Alert</OutsideLink>
          </span>
        )}
        {trace && traceId ? (
          <a href={trace} target="_blank" rel="noreferrer">
            Trace
          </a>
        ) : (
          traceId && <code>trace {traceId}</code>
        )}
        {Object.entries(run.labels).map(([name, value]) => (
          <Link
            key={name}
            className="label"
            href={`/runs?${new URLSearchParams({ label: `${name}=${value}` })}`}
          >
            {name}={value}
          </Link>
        ))}
      </p>
    </header>
  );
}
