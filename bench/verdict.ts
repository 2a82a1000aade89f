import { create } from "@bufbuild/protobuf";
import { explain } from "@watchbill/hook-gate";
import { loadSettings } from "@watchbill/platform";
import { AgentDefinitionSchema, rulesInput } from "@watchbill/protocol";
import { builtinTools } from "@watchbill/tool-runner";

const CALLS = 20_000;

const CONDITIONS = [
  (n: number) => `tool == "bash" && args.command.contains("service-${n}")`,
  (n: number) => `commands.exists(c, c[0] == "kubectl" && "namespace-${n}" in c)`,
  (n: number) => `effect != "read" && "team-${n}/remediator" in lineage`,
  (n: number) => `tool == "scale-${n}" && args.replicas > 10`,
  (n: number) => `requester == "bot-${n}" && now.getHours("UTC") < 6`,
];

const COMMANDS = [
  (n: number) => `kubectl -n shop logs deploy/api-${n} --previous | tail -n 200`,
  (n: number) => `grep ERROR logs/${n}.log | sort | uniq -c | sort -rn | head`,
  (n: number) => `git -C repo log --oneline -${n} -- src`,
  (n: number) => `cd deploy && sed -i 's/${n}/2/' values.yaml`,
];

/** Times the whole verdict, from the text of the arguments, under rules that all have to be tried. No command is seen twice. */
export function timeVerdict(count: number): string {
  const rules = rulesInput.parse(
    Array.from({ length: count }, (_, n) => ({
      id: `r${n}`,
      verdict: "deny",
      when: CONDITIONS[n % CONDITIONS.length]?.(n),
    })),
  );
  const settings = { ...loadSettings({ WATCHBILL_CONFIG: "/dev/null" }), rules };
  const blockedTools = ["rm -rf", "git push", "kubectl delete", "reboot"];
  const lineage = [
    create(AgentDefinitionSchema, { space: "ops", id: "triage", tools: builtinTools, blockedTools }),
  ];
  const timesMs = Array.from({ length: CALLS }, (_, n) => {
    const given = JSON.stringify({ command: COMMANDS[n % COMMANDS.length]?.(n) });
    const startMs = performance.now();
    const { rule } = explain({
      settings,
      lineage,
      tool: "bash",
      arguments: given,
      mode: settings.mode,
      requester: "nats",
      nowMs: Date.now(),
    });
    if (rule !== "mode:approve") throw new Error(`${given} was decided by ${rule}.`);
    return performance.now() - startMs;
  }).sort((a, b) => a - b);
  const at = (share: number): string => (timesMs[Math.floor(CALLS * share)] ?? 0).toFixed(3);
  return `verdict under ${count} rules: p50 ${at(0.5)} ms, p99 ${at(0.99)} ms`;
}
