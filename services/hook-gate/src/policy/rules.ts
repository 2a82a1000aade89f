import { holdingsOf } from "@watchbill/platform";
import { effectName, modeName, qualifiedName, type Rule } from "@watchbill/protocol";
import type { Authority } from "./authority.ts";
import { bind, evaluate } from "./cel.ts";
import { type Finding, type Subject, targetOf } from "./findings.ts";

/** Every rule that matches, at any level. One that cannot be evaluated denies. */
export function byRules(authority: Authority, subject: Subject, nowMs: number): Finding[] {
  const { caller, lineage, requester, agents, mode } = authority;
  const { tool, values, effect, shell } = subject;
  const owners = agents.filter(({ rules }) => rules.length > 0);
  if (authority.rules.length + owners.length === 0) return [];

  const facts = {
    ...{ agent: caller.id, space: caller.space, lineage, requester, nowMs, mode: modeName(mode) },
    ...{ tool: tool.name, args: values, effect: effectName(effect), commands: shell?.commands ?? [] },
    ...targetOf(tool),
  };
  const bindings = bind(facts);
  // A rule that restricts a resource also restricts a tool in code that holds it.
  const held = holdingsOf(tool.resource)?.map(({ resource }) => bind({ ...facts, resource })) ?? [];
  function apply(one: Rule, owner?: string): Finding[] {
    let matches = evaluate(one, bindings);
    for (const other of one.verdict === "allow" ? [] : held) matches ||= evaluate(one, other);
    if (matches === false) return [];
    const rule = `rule:${owner ? `${owner}:` : ""}${one.id}`;
    if (matches !== true)
      return [{ verdict: "deny", rule, reason: `The rule could not be evaluated: ${matches.error}.` }];
    const reason = one.reason || "The call matches it.";
    if (one.verdict === "ask") return [{ verdict: "ask", rule, reason, approvers: one.approvers }];
    if (one.verdict !== "allow") return [{ verdict: "deny", rule, reason }];
    // What a shell would run is not all in `commands` when part of it cannot be read.
    return owner || (tool.shellArgument && shell?.opaque) ? [] : [{ verdict: "allow", rule, reason }];
  }
  return [
    ...authority.rules.flatMap((one) => apply(one)),
    ...owners.flatMap((agent) => agent.rules.flatMap((one) => apply(one, qualifiedName(agent)))),
  ];
}
