// What the model says. It knows no names or values: each comes from the alert or from a tool's result.
import { setTimeout as sleep } from "node:timers/promises";

export const EFFECTS_PER_RUN = 3;

const call = (tool, args = {}) => ({ tool, arguments: args });
const calls = (...list) => ({ calls: list });
const invoke = (agent, task) => call("invoke_agent", { agent, task: JSON.stringify(task) });

function find(pattern, text) {
  const found = pattern.exec(text);
  if (!found) throw new Error(`The script expected ${pattern} in: ${text}`);
  return found[1];
}

const field = (name, text) => find(new RegExp(`"${name}": ?"([^"]+)"`), text);

const parts = {
  "Incident commander": [
    ({ prompt }) => {
      const task = { namespace: field("namespace", prompt), name: field("deployment", prompt) };
      return calls(invoke("kubernetes-analyst", task), invoke("change-analyst", task));
    },
    ({ prompt, results: [cluster, changes] }) => {
      const pool = find(/FATAL a pool of (\d+) is too small/, cluster.text);
      const good = find(new RegExp(`^-POOL=(\\d+)\\n\\+POOL=${pool}$`, "m"), changes.text);
      find(new RegExp(`^(-) +value: "${good}"`, "m"), cluster.text);
      const revision = find(/Changed since revision (\d+)/, cluster.text);
      const task = { namespace: field("namespace", prompt), name: field("deployment", prompt), revision };
      return calls(invoke("remediator", task));
    },
    ({ results: [, changes, remedy] }) => {
      const commit = find(/^([0-9a-f]{7,}) \d{4}-/m, changes.text);
      const pool = find(/^\+POOL=(\d+)/m, changes.text);
      return calls(call("final", { answer: `Commit ${commit} cut the pool to ${pool}. ${remedy.text}` }));
    },
  ],
  "Kubernetes analyst": [
    ({ prompt }) => calls(call("k8s_list", { kind: "pods", namespace: field("namespace", prompt) })),
    ({ prompt, results: [pods] }) => {
      const namespace = field("namespace", prompt);
      const pod = find(/^(\w+-\w+-\w+) /m, pods.text);
      // Both logs, since the container may have just started again.
      return calls(
        call("k8s_logs", { namespace, pod, filter: "fatal" }),
        call("k8s_logs", { namespace, pod, filter: "fatal", previous: true }),
        call("k8s_describe", { kind: "deployment", namespace, name: field("name", prompt) }),
      );
    },
  ],
  "Change analyst": [
    () => calls(call("recent-changes")),
    ({ results: [log] }) => {
      const revision = /^([0-9a-f]{7,}) \d{4}-/m.exec(log.text)?.[1];
      return revision ? calls(call("show-change", { revision })) : { text: log.text };
    },
  ],
  Remediator: [
    ({ prompt }) => {
      const [namespace, name, revision] = ["namespace", "name", "revision"].map((key) => field(key, prompt));
      return calls(call("k8s_rollback", { namespace, name, revision: Number(revision) }));
    },
  ],
  Clerk: Array.from({ length: EFFECTS_PER_RUN }, (_, index) => async ({ prompt }) => {
    await sleep(300);
    return calls(call("ledger_send", { method: "POST", path: `/${field("run", prompt)}/${index}` }));
  }),
};

/** Each agent plays its part, and then answers with all that its tools told it. */
export function script(conversation) {
  const reply = parts[find(/^Agent: (.+)$/m, conversation.system)][conversation.turn - 1];
  return reply?.(conversation) ?? { text: conversation.results.map(({ text }) => text).join("\n") };
}
