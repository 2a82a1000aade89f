import type { Settings } from "@watchbill/platform";
import { type AgentDefinition, effectName, type Mode, qualifiedName } from "@watchbill/protocol";
import { hooksOn } from "./hooks/bound.ts";
import { authorityOf } from "./policy/authority.ts";
import type { Finding } from "./policy/findings.ts";
import { judge } from "./policy/judge.ts";

interface Question {
  settings: Settings;
  /** From the root down to the caller. */
  lineage: AgentDefinition[];
  tool: string;
  arguments: string;
  mode: Mode;
  requester: string;
  nowMs: number;
}

export interface Explanation extends Finding {
  effect: string;
  /** Everything that had a say, the winner included. */
  findings: Finding[];
  /** The kinds of hook that have theirs only when the call is really made. */
  later: string[];
}

/** The verdict that the gate would give, by the same code. */
export function explain({ settings, lineage, nowMs, ...asked }: Question): Explanation {
  const call = { ...asked, lineage: lineage.map(qualifiedName) };
  const authority = authorityOf(settings, call, { pinned: lineage, latest: lineage, workspace: "" });
  const { verdict, rule, reason, effect, findings } = judge(authority, call, nowMs);
  const kinds = lineage.flatMap((agent) => hooksOn(agent, call.tool).map(({ check }) => check.case ?? ""));
  const later = [...new Set(kinds.filter((kind) => !kind.startsWith("confirm")))];
  return { verdict, rule, reason, findings, later, effect: effectName(effect) };
}
