import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Conversation, ScriptedReply } from "@watchbill/scripted-model";

const [LEADS, WORKERS_EACH, TURNS, READS] = [10, 19, 4, 6];

export const AGENTS = 1 + LEADS + LEADS * WORKERS_EACH;

function times<Item>(count: number, make: (place: number) => Item): Item[] {
  return Array.from({ length: count }, (_, place) => make(place));
}

/** The agents and settings of a tree of three levels, and the files that its leaves read. */
export function writeBigTree(folder: string): void {
  const agent = (id: string, fields: object): [string, string] => [
    `spaces/ops/agent/${id}.md`,
    `---\n${JSON.stringify({ id, name: id, ...fields })}\n---\nGo.\n`,
  ];
  const files: [string, string][] = [
    agent("root", { tools: ["read"], canInvokeAgents: ["lead"], maxIterations: 100 }),
    agent("lead", { tools: [], canInvokeAgents: ["worker"] }),
    agent("worker", { tools: ["read"] }),
    [
      "watchbill.yaml",
      JSON.stringify({ limits: { maxRuns: 256, maxChildren: 32, maxTurns: 10_000, maxTokens: 1e9 } }),
    ],
    ...times(100, (place): [string, string] => [
      `workspace/${place}.log`,
      `line of log ${place}\n`.repeat(20),
    ]),
  ];
  for (const [name, text] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function read(place: number): { tool: string; arguments: object } {
  return { tool: "read", arguments: { path: `${place}.log` } };
}

/** Nothing for the root once its children have answered. */
export function bigTreeReply({ prompt, turn }: Conversation): ScriptedReply | undefined {
  const invoke = (agent: string, count: number): ScriptedReply => ({
    calls: times(count, (place) => ({
      tool: "invoke_agent",
      arguments: { agent, task: `As ${agent} ${place}.` },
    })),
  });
  if (prompt.includes("As root")) return turn === 1 ? invoke("lead", LEADS) : undefined;
  if (prompt.includes("As lead")) return turn === 1 ? invoke("worker", WORKERS_EACH) : { text: "All read." };
  if (turn > TURNS) return { text: "Nothing is **wrong** here." };
  return { text: "Reading on.", calls: times(READS, (place) => read(turn * READS + place)) };
}
