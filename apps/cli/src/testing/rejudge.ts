import { diffAgents } from "@watchbill/gateway";
import { explain } from "@watchbill/hook-gate";
import type { Settings } from "@watchbill/platform";
import {
  type AgentDefinition,
  type ExportRunResponse,
  type Grounds,
  type Mode,
  qualifiedName,
} from "@watchbill/protocol";
import { type MadeCall, readTree } from "./tree.ts";

interface Ruling {
  verdict: string;
  rule: string;
}

export interface Rejudged {
  id: string;
  agent: string;
  tool: string;
  arguments: unknown;
  before: Ruling;
  now: Ruling & { reason: string };
  differs: boolean;
  /** What has its say only when a call is really made. */
  notRejudged: string[];
}

export interface Replay {
  calls: Rejudged[];
  agents: { agent: string; change: "changed" | "removed"; diff?: string }[];
  /** The agents in code, which are judged as the run pinned them. */
  asPinned: string[];
}

interface Today {
  settings: Settings;
  agents: AgentDefinition[];
  /** In place of the run's own. */
  mode?: Mode;
}

const HOOKS: Record<string, string> = {
  command: "command hooks",
  rateLimit: "rate limits",
  validateOutput: "output checks",
  confine: "sandbox paths",
};

/** The call was stopped by the state of the world, and not by the policy or a person. */
export function isObjection({ verdict, rule, decidedBy }: Grounds): boolean {
  // A hook that asks has the same name as one that blocks.
  const byHook = rule.startsWith("hook:") && decidedBy.length === 0;
  return verdict === "deny" && (byHook || /^(freeze:.*|precondition|withdrawn|lapsed)$/.test(rule));
}

function rejudge(call: MadeCall, grounds: Grounds, { settings, agents, mode }: Today): Rejudged {
  const { id, agent, tool, use, atMs, verdict = "", rule = "" } = call;
  const { lineage: names, requester, persona, mode: ownMode } = call.run.started;
  const lineage = names.flatMap((name) => agents.find((one) => qualifiedName(one) === name) ?? []);
  const asked = { tool, arguments: use.arguments, mode: mode ?? ownMode, requester, only: persona?.tools };
  const now =
    lineage.length === names.length
      ? explain({ ...asked, settings, lineage, nowMs: atMs })
      : {
          verdict: "deny",
          rule: "agents",
          reason: "This agent, or one above it, no longer exists.",
          later: [],
        };
  // What the policy said of such a call was not stored, only that it let the call come this far.
  const objected = verdict !== "ask" && isObjection(grounds);
  const stands = objected && (now.verdict === "allow" || now.verdict === "ask");
  return {
    ...{ id, agent, tool, arguments: call.arguments },
    before: { verdict, rule },
    now: { verdict: now.verdict, rule: now.rule, reason: now.reason },
    differs: !stands && now.verdict !== verdict,
    notRejudged: [
      ...(lineage.some(({ code }) => code) ? ["changes to an agent in code"] : []),
      ...(stands ? [`its denial by ${rule}`] : []),
      ...now.later.map((kind) => HOOKS[kind] ?? kind),
    ],
  };
}

/** Each call is judged as of the time when it was made, so that only a change of policy shows. */
export function replayTree(exported: ExportRunResponse, today: Today): Replay {
  return {
    calls: readTree(exported).calls.flatMap((call) =>
      call.grounds ? rejudge(call, call.grounds, today) : [],
    ),
    asPinned: exported.agents.filter(({ code }) => code).map(qualifiedName),
    agents: exported.agents.flatMap((pinned): Replay["agents"] => {
      const agent = qualifiedName(pinned);
      const now = today.agents.find((one) => qualifiedName(one) === agent);
      if (!now) return [{ agent, change: "removed" }];
      const diff = diffAgents(pinned, now);
      return diff ? [{ agent, change: "changed", diff }] : [];
    }),
  };
}
