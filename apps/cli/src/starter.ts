/** The space that `watchbill init` makes. */
export const STARTER: Record<string, string> = {
  "agent/helper.md": `---
id: helper
name: Helper
description: Answers questions about the files in its workspace
tools: [read, grep, glob, count_lines]
---

You answer questions about the files in the workspace.

Look before you answer, and name the file that each fact comes from.
`,
  "agent/tools/count_lines.md": `---
id: count_lines
description: Count the lines of a file in the workspace
parameters:
  - { name: path, type: string, required: true, description: The file to count }
effect: read
command: wc -l -- {{path}}
---
`,
  "agent/skills/tour.md": `---
name: tour
description: How to introduce a project to a newcomer
trigger: tour|overview
---

Say what the project is for, list its main folders with one line each, and end with the file to read first.
`,
  "tests/count.yaml": `name: The helper counts the lines of a file
agent: helper
prompt: How many lines has notes.txt?
files:
  notes.txt: |
    one
    two
# These stand in for the model, unless watchbill test is given --model.
replies:
  helper:
    - calls: [{ tool: count_lines, arguments: { path: notes.txt } }]
    - notes.txt has 2 lines.
expect:
  calls: [{ tool: count_lines, verdict: allow, result: 2 notes.txt }]
  text: notes.txt
`,
};
