import type { Roster, ServiceContext, Stored } from "@watchbill/platform";
import { type AgentDefinition, Fault, splitName, type Version } from "@watchbill/protocol";
import { diffAgents } from "./agent-diff.ts";
import { type Api, agentsSeen, type Caller, holds, seesAgent } from "./contract.ts";
import { changesBetween, historyOf } from "./history.ts";
import { page } from "./page.ts";

/** Further agents are named, without their differences. */
const DIFFS_MAX = 100;

/** A whole catalog, or one agent of it. */
interface Found {
  catalog: string;
  agent?: string;
}

function find(history: Stored<Version>[], prefix: string): Found & { digest: string } {
  if (!/^[0-9a-f]{4,64}$/.test(prefix))
    throw new Fault("INVALID_REQUEST", "Give a digest, or at least its first 4 characters (0-9, a-f).");
  const matches = new Map<string, Found>();
  for (const { digest: catalog, changes } of history.map(({ value }) => value)) {
    if (catalog.startsWith(prefix)) matches.set(catalog, { catalog });
    for (const { agent, to } of changes) if (to?.startsWith(prefix)) matches.set(to, { catalog, agent });
  }
  const [first, second] = matches;
  if (second) throw new Fault("INVALID_REQUEST", `Several digests begin with ${prefix}. Give more of it.`);
  if (first) return { digest: first[0], ...first[1] };
  throw new Fault("NOT_FOUND", `No digest begins with ${prefix}. \`watchbill agents versions\` lists them.`);
}

export function versionsApi(context: ServiceContext): Pick<Api, "listVersions" | "compareVersions"> {
  const { definitions } = context;
  const history = historyOf(context);

  /** To somebody who sees only some spaces, there are only the changes to those. */
  async function historyFor(caller: Caller): Promise<Stored<Version>[]> {
    const versions = await history();
    if (holds(caller, "viewer")) return versions;
    return versions.flatMap(({ value, ...row }) => {
      const changes = value.changes.filter(({ agent }) => seesAgent(caller, agent));
      return changes.length > 0 ? [{ ...row, value: { ...value, changes } }] : [];
    });
  }

  async function recounted(version: Version, caller: Caller): Promise<Version> {
    if (holds(caller, "viewer")) return version;
    return { ...version, agents: agentsSeen(caller, await definitions.pinned(version.digest)).length };
  }

  const read = async (roster: Roster, agent: string): Promise<AgentDefinition | undefined> =>
    roster.agents.has(agent) ? definitions.agent(roster, agent) : undefined;

  return {
    async listVersions(request, caller) {
      const { agent: wanted } = request;
      async function* newestFirst(beforeSeq = Number.POSITIVE_INFINITY): AsyncGenerator<Stored<Version>> {
        for (const { value, ...row } of (await historyFor(caller))
          .filter(({ seq }) => seq < beforeSeq)
          .reverse()) {
          const changes = value.changes.filter(({ agent }) =>
            ["", agent, splitName(agent).id].includes(wanted),
          );
          if (!wanted || changes.length > 0) yield { ...row, value: { ...value, changes } };
        }
      }
      const { items, nextPageToken } = await page(request, newestFirst, (version) =>
        recounted(version, caller),
      );
      return { versions: items, nextPageToken };
    },

    async compareVersions(request, caller) {
      const versions = await historyFor(caller);
      const [from, to] = [find(versions, request.from), find(versions, request.to)];
      if (!from.agent !== !to.agent)
        throw new Fault(
          "INVALID_REQUEST",
          "One digest is an agent's and one a version's. Give two of a kind.",
        );
      const [before, after] = [await definitions.pinned(from.catalog), await definitions.pinned(to.catalog)];
      const changes = to.agent
        ? changesBetween(new Map([[to.agent, from.digest]]), new Map([[to.agent, to.digest]]))
        : changesBetween(before.agents, after.agents).filter(({ agent }) => seesAgent(caller, agent));
      for (const change of changes.slice(0, DIFFS_MAX))
        change.diff = diffAgents(
          await read(before, from.agent ?? change.agent),
          await read(after, change.agent),
        );
      return { from: from.digest, to: to.digest, changes };
    },
  };
}
