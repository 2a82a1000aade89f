import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { spreadOf } from "./spread.ts";
import type { Sitting } from "./systems/system.ts";

const AGENTS_PER_SPACE = 50;

/** About 3 KB, and unlike any other, so that no cache flatters the result. */
function agentFile(index: number): string {
  const first = index - (index % AGENTS_PER_SPACE);
  const steps = Array.from(
    { length: 20 },
    (_, step) =>
      `${step + 1}. Compare \`service-${index}\` with its last ${step + 2} releases, and note **what changed**, when, and who should hear of it.`,
  );
  return `---
id: agent-${index}
name: Analyst ${index}
description: Finds out why service ${index} fails, and proposes a fix
category: incident
maxIterations: ${10 + (index % 15)}
tools: [read, grep, glob, bash, status]
blockedTools:
  - write
canInvokeAgents: [${index === first ? "" : `agent-${first}`}]
hooks:
  - type: preToolExecution
    toolId: bash
    check: confirmUser
    message: Analyst ${index} wants to run a command.
---

You look after service ${index} in {{context.project.name}}.
{{#if currentFile}}Begin with {{currentFile}}.{{/if}}

## Method

${steps.join("\n")}

## Tools

{{#each context.tools}}- {{this}}
{{/each}}`;
}

const SUPPORT = {
  "tools/status.md": `---
id: status
description: Show a service's status
parameters:
  - { name: service, type: string, required: true, description: Its name }
effect: read
command: cat status/{{service}}.json
---
`,
  "skills/outage.md": "---\nname: outage\ntrigger: outage|down\n---\nCheck the last release first.\n",
};

function generate(folder: string, agents: number): void {
  for (let index = 0; index < agents; index++) {
    const files = { [`agent-${index}.md`]: agentFile(index), ...(index % AGENTS_PER_SPACE ? {} : SUPPORT) };
    for (const [name, text] of Object.entries(files)) {
      const path = join(folder, `team-${Math.floor(index / AGENTS_PER_SPACE)}`, "agent", name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  }
}

/** Times the whole command, from the start of its process to its exit. */
export function timeValidate({ options, scratch, root }: Sitting, sizes: number[]): void {
  const results = sizes.map((agents) => {
    const folder = join(scratch, String(agents));
    generate(folder, agents);
    const seconds = Array.from({ length: options.rounds }, () => {
      const startMs = performance.now();
      const { stdout, stderr } = spawnSync(
        process.execPath,
        [join(root, "bin/watchbill.js"), "validate", folder],
        {
          cwd: scratch,
          env: {},
          encoding: "utf8",
        },
      );
      if (!new RegExp(`^${agents} agents?, 0 errors, 0 warnings`).test(stderr))
        throw new Error(`Not every agent loaded cleanly:\n${stdout.slice(0, 1000)}${stderr}`);
      return (performance.now() - startMs) / 1000;
    });
    return { agents, seconds };
  });
  const lines = results.map(({ agents, seconds }) => {
    const { median, min, max } = spreadOf(seconds);
    return `validate, ${agents} agents: ${median.toFixed(2)} s (${min.toFixed(2)}–${max.toFixed(2)})`;
  });
  console.log(options.json ? JSON.stringify({ validate: results }) : lines.join("\n"));
}
