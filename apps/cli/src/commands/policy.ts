import { loadSettings } from "@watchbill/platform";
import {
  ADMIN,
  AgentNames,
  describeDemand,
  Fault,
  MODES,
  qualifiedName,
  required,
} from "@watchbill/protocol";
import { readSpaces } from "../local-spaces.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { plain, print, table } from "../terminal/output.ts";
import { showProblem } from "../terminal/problems.ts";
import type { Invocation } from "./invocation.ts";

interface Circumstances {
  under?: string;
  requester?: string;
  at?: string;
}

/** To whoever asks whether a call would run, a proposal is a denial. */
function spoken(verdict: string): string {
  return verdict === "record" ? "deny" : verdict;
}

export async function checkPolicy(
  agentID: string,
  tool: string,
  args: string,
  invocation: Invocation & Circumstances,
): Promise<number> {
  const { env, under, requester = ADMIN, at } = invocation;
  const { spaces = defaultSpaces(invocation.packageRoot), mode } = checkSetup(invocation);
  const nowMs = at ? Date.parse(at) : Date.now();
  if (Number.isNaN(nowMs))
    throw new Fault("INVALID_SETTINGS", "--at is not a time. Write it as 2027-01-02T03:00:00Z.");
  const settings = loadSettings(env, mode && MODES[mode]);
  const { agents, problems } = await readSpaces(spaces, env);
  problems.forEach(showProblem);

  const qualified = agents.map(qualifiedName);
  const names = new AgentNames(qualified);
  const lineage = [...(under?.split(",") ?? []), agentID].map((name) =>
    required(agents[qualified.indexOf(names.resolve(name.trim()))], "agent"),
  );
  const { explain } = await import("@watchbill/hook-gate");
  const found = explain({ settings, lineage, tool, arguments: args, mode: settings.mode, requester, nowMs });
  const { effect, rule, reason, later } = found;
  const verdict = spoken(found.verdict);
  const findings = found.findings.map((one) => ({
    verdict: spoken(one.verdict),
    rule: one.rule,
    reason: one.approvers ? `${one.reason} It needs ${describeDemand(one.approvers)}.` : one.reason,
  }));

  if (invocation.json) print(plain(JSON.stringify({ verdict, effect, rule, reason, findings, later })));
  else {
    const others =
      findings.length > 1
        ? `\n\nAll that had a say:\n${table(findings.map((one) => [` `, ...Object.values(one)]))}`
        : "";
    const hooks =
      later.length > 0 ? `\n\nWhen the call is made, these hooks have a say too: ${later.join(", ")}.` : "";
    print(plain(`${verdict}  (${effect}, by ${rule})\n${reason}${others}${hooks}`));
  }
  return 0;
}
