import { type ReactNode, useState } from "react";
import { Link, useParams } from "wouter";
import { useAgents } from "../gateway/queries.ts";
import { agentLink } from "../parts/ids.ts";
import { Empty, Pending } from "../parts/states.tsx";
import { useTitle } from "../shell/waiting.ts";
import { Problems } from "./problems.tsx";
import { AgentProfile } from "./profile.tsx";

export function AgentsPage(): ReactNode {
  const params = useParams<{ space?: string; id?: string }>();
  useTitle(params.id ?? "Agents");
  const { data, error } = useAgents();
  const [search, setSearch] = useState("");
  if (!data) return <Pending error={error} />;

  if (params.id) {
    const agent = data.agents.find(({ space, id }) => space === params.space && id === params.id);
    if (agent) return <AgentProfile agent={agent} all={data.agents} />;
    return (
      <Empty title={`There is no agent ${params.space}/${params.id}`}>
        <Link href="/agents">See the agents</Link>
      </Empty>
    );
  }
  const found = data.agents.filter(({ space, id, name, description }) =>
    `${space}/${id} ${name} ${description}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <>
      <h1>Agents</h1>
      <Problems />
      <input
        type="search"
        aria-label="Search agents"
        placeholder="Search agents"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      {found.length === 0 && (
        <Empty title={search ? "No agent matches" : "No agents yet"}>
          Agents are Markdown files in the deployment's spaces folder.
        </Empty>
      )}
      {[...new Set(found.map(({ space }) => space))].map((space) => (
        <section key={space} className="stack">
          <h2>{space}</h2>
          <ul className="catalogue">
            {found
              .filter((agent) => agent.space === space)
              .map(({ id, description, canInvokeAgents }) => (
                <li key={id}>
                  <Link href={agentLink(`${space}/${id}`)} className="card">
                    <strong>{id}</strong>
                    <span className="brief">{description}</span>
                    {canInvokeAgents.length > 0 && (
                      <span className="muted brief">
                        Invokes {canInvokeAgents.map((name) => name.replace(`${space}/`, "")).join(", ")}
                      </span>
                    )}
                  </Link>
                </li>
              ))}
          </ul>
        </section>
      ))}
    </>
  );
}
