import type { AgentSummary } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useMay } from "../gateway/roles.ts";
import { agentLink } from "../parts/ids.ts";
import { DispatchForm } from "./dispatch-form.tsx";

function AgentLinks({ names }: { names: string[] }): ReactNode {
  if (names.length === 0) return <dd className="muted">No agent</dd>;
  return (
    <dd className="line">
      {names.map((name) => (
        <Link key={name} href={agentLink(name)}>
          {name}
        </Link>
      ))}
    </dd>
  );
}

export function AgentProfile({ agent, all }: { agent: AgentSummary; all: AgentSummary[] }): ReactNode {
  const may = useMay();
  const qualified = `${agent.space}/${agent.id}`;
  const callers = all.filter(({ canInvokeAgents }) => canInvokeAgents.includes(qualified));
  return (
    <div className="stack reading">
      <header>
        <h1>{agent.name || agent.id}</h1>
        <p className="muted">
          {qualified} · <Link href={`/runs?${new URLSearchParams({ agent: qualified })}`}>Its runs</Link>
        </p>
      </header>
      <p>{agent.description}</p>
      {may("dispatcher", agent.space) && <DispatchForm agentID={qualified} />}
      <dl className="card facts">
        <div>
          <dt>May invoke</dt>
          <AgentLinks names={agent.canInvokeAgents} />
        </div>
        <div>
          <dt>Invoked by</dt>
          <AgentLinks names={callers.map(({ space, id }) => `${space}/${id}`)} />
        </div>
        <div>
          <dt>Tools</dt>
          <dd>
            <code>{agent.tools.join(", ") || "None"}</code>
          </dd>
        </div>
        <div>
          <dt>Digest</dt>
          <dd>
            <code>{agent.digest}</code>
          </dd>
        </div>
      </dl>
    </div>
  );
}
