import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { digestOf } from "@watchbill/platform";
import { BundleSchema, Effect, Mode, qualifiedName, ToolDefinitionSchema } from "@watchbill/protocol";
import { afterAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { loadSpaces } from "./index.ts";

const ALL = ["read", "write", "edit", "listdir", "glob", "grep", "bash"];
const builtins = ALL.map((name) => create(ToolDefinitionSchema, { name }));
const scratch = mkdtempSync(join(tmpdir(), "watchbill-spaces-"));
afterAll(() => rmSync(scratch, { recursive: true }));

function write(files) {
  const root = mkdtempSync(join(scratch, "case-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

async function load(files, options = {}) {
  const root = write(files);
  const { agents, problems } = await loadSpaces(root, { builtins, ...options });
  const lines = problems.map((it) => `${relative(root, it.file)}:${it.line}: ${it.severity}: ${it.message}`);
  return { agents, agent: agents[0], problems: lines };
}

const md = (yaml, body = "Work.\n") => `---\n${yaml}\n---\n${body}`;
const one = (yaml, files, options) => load({ "ops/agent/a.md": md(`id: a\n${yaml}`), ...files }, options);
const toolsOf = (agent) => agent.tools.map(({ name }) => name);

describe("folders", () => {
  test("a folder of spaces and a single space both load, in order and through links", async () => {
    const root = write({
      "b/agent/config.md": "# Night Shift\n",
      "a/space.yaml": "name: Alpha\n",
      "a/agent/..data/z.md": md('name: "Café Owner"'),
      "notes/x.md": "",
    });
    symlinkSync("..data/z.md", join(root, "a/agent/z.md"));
    const { agents, problems } = await loadSpaces(root, { builtins });
    expect(problems).toEqual([]);
    expect(agents).toMatchObject([
      { space: "a", spaceName: "Alpha", id: "cafe-owner", name: "Café Owner", maxIterations: 25 },
      { space: "b", spaceName: "b", id: "b", name: "Night Shift", category: "general" },
    ]);
    expect((await loadSpaces(join(root, "b/."), { builtins })).agents).toEqual([agents[1]]);
  });

  test.each([
    ["a missing folder", "none", {}],
    ...["", "mystery", "acme/x", "ollama/"].map((model) => [`--model ${model}`, ".", { model }]),
    ["a bad default", ".", { defaultModel: "acme/x" }],
    ["a bad URL", ".", { baseUrl: "localhost:1" }],
  ])("%s is a fault", async (_, folder, options) => {
    await expect(loadSpaces(join(scratch, folder), { builtins, ...options })).rejects.toMatchObject({
      code: "INVALID_SETTINGS",
    });
  });

  test.each([
    ["ops/space.yaml", "blockedTool: [bash]"],
    ["ops/space.yaml", "rules: [{}]"],
    ["ops/space.yml", "mode: careful"],
    ["ops/space.yaml", "model: [open"],
    ["ops/agent/hooks/guard.json", "{}"],
    ["ops/agent/hooks/guard.json", '{"hooks": [{"type": "pre_tool"}]}'],
    ["ops/space.config.ts", "export default {"],
    ["ops/space.manifest.json", "{"],
    ["ops/space.manifest.json", '{"blockedTools": ["rm"]}'],
    ["ops/space.config.ts", "export default { agent: { blockedTools: [] } }"],
  ])("%s with %s stops its own space only", async (file, content) => {
    const { agents, problems } = await one("", { [file]: content, "web/agent/config.md": "Work." });
    expect(agents.map(qualifiedName)).toEqual(["web/web"]);
    expect(problems).toEqual([
      expect.stringMatching(/a.md:1: error/),
      expect.stringContaining(`${file}:1: error`),
    ]);
  });
});

describe("files as people write them", () => {
  test.each([
    [
      "an unquoted colon (scenario 22)",
      md("name: a\ndescription: Use when: 'x' fails\ntools: Read"),
      "Use when: 'x' fails",
    ],
    ["quotes in quotes", md('name: a\ndescription: "Say "hi""\ntools: Read'), 'Say "hi"'],
    [
      "a dialogue",
      md('name: a\ndescription: E.g.:\nuser: "a"\n\nuser: b\ntools: Read'),
      'E.g.:\nuser: "a"\n\nuser: b',
    ],
    [
      "a BOM and CRLF",
      `\ufeff${md("name: a\ndescription: x: y\ntools: Read").replaceAll("\n", "\r\n")}`,
      "x: y",
    ],
    ["loose fences", "\n--- \nName: a\nallowed-tools: [Read]\n---\t\nWork.\n", ""],
  ])("%s loads with its limit", async (_, content, description) => {
    const { agent, problems } = await load({ "ops/agent/a.md": content });
    expect(problems).toEqual([]);
    expect(agent).toMatchObject({ description, promptTemplate: "Work.\n", tools: [{ name: "read" }] });
  });

  const bomb = [..."bcdefghi"].map((key, at) => `${key}: &${key} [${`*${"abcdefgh"[at]},`.repeat(9)}]`);
  test.each([
    ["No identity.", 1, "no id and no name"],
    [md("id: Not_Kebab"), 2, "id: not-kebab"],
    [md("id: a"), 2, "a.md already has"],
    [md("id: b\ndescription: x: y\nblockedTool: [rm]"), 4, 'misspelt "blockedTools"'],
    [md("id: b\ndescription: x: y\n  tools: Read"), 3, "not valid YAML"],
    [md("id: b\ndescription: x: y\ntools:Read"), 4, "not valid YAML"],
    [md("id: b\ntools:\u00a0Read"), 3, "no-break space"],
    [md("id: b\ntools: [Read"), 3, "not valid YAML"],
    [md("id: b\ntools: Read\ntools: Bash"), 4, "unique"],
    [md("id: b\ntools: Read\nallowedTools: Bash"), 4, "Keep one"],
    [md("id: b\ntools:\n  - read\n  - id: bash\n    restrcted: true"), 5, "restrcted"],
    [md("id: b\ndisallowedTools: Read(.env)"), 3, "only Bash"],
    [md("id: b\npermissions: {deny: [x]}"), 3, "nothing enforces"],
    [md("id: b\nmode: careful"), 3, "propose"],
    [md("id: b\nbudget:\n  maxTokens: -1"), 4, "budget.maxTokens"],
    [md("id: b\nhooks:\n  - check: rateLimit"), 4, "hooks[0].max"],
    [md("id: b\nhooks:\n  Stop: []"), 3, "only the events"],
    [md("id: b\nhooks:\n  PreToolUse:\n    - {matcher: '(?!Read)', hooks: []}"), 5, "matcher"],
    [md("id: b\nhooks: [{check: sandbox, paths: [a/../..]}]"), 3, "inside the workspace"],
    [md("id: b\nhooks: [{check: validateOutput, schema: {type: text}}]"), 3, "valid JSON Schema"],
    [md("id: b\nhooks: [{check: audit}]"), 3, "must be confirmUser"],
    [md("id: b\nprovider: ollama"), 3, 'Set "model"'],
    [md("id: b\napiKey: sk-literal"), 3, "never hold the key"],
    [md("id: b", "x\n{{#if context.user}}"), 5, "never closed"],
    [md("id: b", "tools: Read\n---\n"), 4, "outside the front matter"],
    [`<!-- note -->\n\n${md("tools: Read")}`, 4, "outside the front matter"],
    ["---\nid: b\n", 1, "never closed"],
    ["---js\n{id: 'b'}\n---\n", 1, "must be YAML"],
    [md(`id: b\na: &a [1]\n${bomb.join("\n")}`), 2, "aliases"],
    [md(`id: b\nx: ${"[".repeat(30_000)}`), 1, "nests more than"],
    [md("id: b\nx: &x [*x]"), 2, "aliases"],
    [md("id: b", "x".repeat(300_000)), 1, "limit is 262144"],
    [Buffer.from(md("id: b"), "utf16le"), 1, "UTF-8"],
  ])("an invalid file is skipped, with its line and cause: %#", async (content, line, cause) => {
    const { agents, problems } = await one("", { "ops/agent/b.md": content });
    expect(agents.map(({ id }) => id)).toEqual(["a"]);
    expect(problems).toEqual([expect.stringContaining(`ops/agent/b.md:${line}: error: `)]);
    expect(problems[0]).toContain(cause);
    expect(problems[0]).not.toContain("sk-literal");
  });

  test.each([
    "color: red",
    "tools: Read, Bash(git diff:*)",
    "skills: [x]",
    "colour: blue",
    "tools: WebFetch",
    "canInvokeAgents: [x]",
    "model: x",
    "model: claude-3-opus",
  ])("%s only warns", async (yaml) => {
    const { agents, problems } = await one(yaml);
    expect(agents).toHaveLength(1);
    expect(problems).toEqual([expect.stringContaining("a.md:3: warning")]);
  });
});

describe("restrictions", () => {
  test.each([
    ["", ALL, []],
    ["tools: *", ALL, []],
    ["tools: []", [], []],
    ["tools:", [], []],
    ["tools: Read, LS write_file, read", ["read", "listdir", "write"], []],
    ["tools: [read, Bash, {id: bash, enabled: no}]", ["read"], []],
    [
      "tools: read, write, bash\nblockedTools: [write_file]\ndisallowedTools: Bash",
      ["read"],
      ["write", "bash"],
    ],
    [
      "tools: read, edit\ndisallowedTools: Write Edit NotebookEdit",
      ["read"],
      ["write", "edit", "NotebookEdit"],
    ],
    [
      "tools: bash\nblockedTools: [rm  -rf, git_push, 'Bash(git push:*)', grep -r]",
      ["bash"],
      ["rm -rf", "git_push", "git push", "grep -r"],
    ],
    ["tools: bash\nblockedTools: Bash(git * main), ls", ["bash"], ["git", "listdir", "ls"]],
    ["tools: glob, grep, read\nblockedTools: g*", ["read"], ["g*"]],
  ])("%j", async (yaml, offered, blocked) => {
    const { agent } = await one(yaml);
    expect([toolsOf(agent), agent.blockedTools]).toEqual([offered, blocked]);
  });

  test("limits, marks and hooks reach the definition", async () => {
    const { agent, problems } = await one(`maxTurns: "7"
mode: auto
permissionMode: plan
budget: { maxCostUsd: 0 }
tools: [bash, { id: bash, restricted: true }]
hooks:
  - { type: preToolExecution, toolId: Bash, check: confirmDangerousCommands, patterns: [sudo] }
  - check: confirmUser
    riskLevel: high
    message: Careful: this is production`);
    expect(problems).toEqual([]);
    expect(agent).toMatchObject({
      maxIterations: 7,
      mode: Mode.PROPOSE,
      budget: { maxCostUsd: 0 },
      tools: [{ name: "bash", named: true, readsOnly: true }],
      hooks: [
        { tools: ["bash"], check: { case: "confirmCommands", value: { patterns: ["sudo"] } } },
        {
          tools: ["*"],
          message: "Careful: this is production",
          check: { value: { from: Effect.RECONCILABLE } },
        },
      ],
    });
    expect(builtins.at(-1)).toMatchObject({ named: false, readsOnly: false });
  });
});

const LOCAL = "provider: ollama\nmodel: qwen\nbaseUrl: http://localhost:1\napiKey: ${KEY}";
test.each([
  ["", "", {}, "anthropic claude-sonnet-5-5"],
  ["model: inherit", "", { defaultModel: "deepseek-flash" }, "deepseek deepseek-flash"],
  ["provider: anthropic", "", { defaultModel: "ollama/qwen" }, "anthropic claude-sonnet-5-5"],
  ["", LOCAL, { defaultModel: "opus" }, "ollama qwen http://localhost:1 KEY"],
  ["model: deepseek-r1", LOCAL, {}, "ollama deepseek-r1 http://localhost:1 KEY"],
  ["model: haiku", LOCAL, {}, "anthropic claude-haiku-5-5"],
  ["model: gpt-4o", "", {}, "openai gpt-4o"],
  ["model: claude-3-opus", "", { modelAliases: { "claude-3-opus": "opus" } }, "anthropic claude-opus-5-5"],
  ["", LOCAL, { modelAliases: { qwen: "qwen3" } }, "ollama qwen3 http://localhost:1 KEY"],
  ["", LOCAL, { modelAliases: { qwen: "deepseek/deepseek-flash" } }, "deepseek deepseek-flash"],
  ["model: llama3:8b", "", {}, "ollama llama3:8b"],
  ["model: openai/gpt-4o\nprovider: openai-compatible", "", {}, "openai-compatible openai/gpt-4o"],
  ["model: gpt-4o", LOCAL, { model: "openai-compatible/a/b" }, "openai-compatible a/b"],
  [LOCAL, "", { baseUrl: "http://localhost:2" }, "ollama qwen http://localhost:2 KEY"],
])("the model of agent %j in space %j with %j", async (yaml, space, options, expected) => {
  const { agent, problems } = await one(yaml, space ? { "ops/space.yaml": space } : {}, options);
  const { provider, id, baseUrl, apiKeyVariable, temperature } = agent.model;
  expect([provider, id, baseUrl, apiKeyVariable].join(" ").trim()).toBe(expected);
  expect([temperature, problems]).toEqual([undefined, []]);
});

test("delegation looks in the agent's own space first, and qualifies only names that clash", async () => {
  const { agent, problems } = await one("tools: []\ncanInvokeAgents: [logs, web/logs, db, a, twin, broken]", {
    "ops/agent/logs.md": md("id: logs\ndescription: Reads logs"),
    "ops/agent/broken.md": md("id: broken\nmode: x"),
    ...Object.fromEntries(
      ["logs", "db", "twin", "broken"].map((id) => [`web/agent/${id}.md`, md(`id: ${id}`)]),
    ),
    "zoo/agent/twin.md": md("id: twin"),
  });
  const agents = { "ops/logs": "ops/logs", "web/logs": "web/logs", db: "web/db", a: "ops/a" };
  expect(agent.tools).toMatchObject([{ name: "invoke_agent", effect: Effect.READ }]);
  expect(agent.tools[0].kind.value.agents).toEqual(agents);
  expect(agent.tools[0].description).toContain("- ops/logs: Reads logs");
  expect(JSON.parse(agent.tools[0].inputSchema).properties.agent.enum).toEqual(Object.keys(agents));
  expect(problems.join()).toMatch(/web\/twin or zoo\/twin.*no agent "broken"/);
  expect((await one("tools: []\ncanInvokeAgents: a\nblockedTools: Task")).agent.tools).toEqual([]);
});

describe("command tools", () => {
  const tool = (yaml, tools = "[{id: x, path: tools/t.md}]") =>
    one(`tools: ${tools}`, { "ops/agent/tools/t.md": md(yaml) });

  test("a tool has a strict schema, a script and a probe", async () => {
    const { agent, problems } = await tool(`id: scale
parameters:
  - name: app
    required: true
    description: One of: web, db
  - { name: count, type: integer, enum: [1, 2], default: "2" }
command: echo "scale: {{app}}" {{count}}
probe: test -e {{app}}
effect: reconcilable
confirm: true`);
    expect(problems).toEqual([]);
    expect(agent.tools[0]).toMatchObject({ name: "scale", effect: Effect.RECONCILABLE, alwaysConfirm: true });
    expect(agent.tools[0].kind.value).toMatchObject({
      script: 'echo "scale: ${WATCHBILL_ARG_1}" "${WATCHBILL_ARG_2}"',
      probe: 'test -e "${WATCHBILL_ARG_1}"',
      timeoutSeconds: 120,
      probeTimeoutSeconds: 10,
      parameters: [
        { name: "app", defaultValue: "" },
        { variable: "WATCHBILL_ARG_2", defaultValue: "2" },
      ],
    });
    const input = z.fromJSONSchema(JSON.parse(agent.tools[0].inputSchema));
    const calls = [{ app: "web" }, {}, { app: "web", count: 3 }, { app: "web", more: 1 }];
    expect(calls.map((call) => input.safeParse(call).success)).toEqual([true, false, false, false]);
  });

  test.each(["{{line}}", '"{{ line }}"'])("the command %s is a shell", async (command) => {
    const { agent } = await tool(`parameters: [{name: line}]\ncommand: ${command}`, "'*'");
    expect(agent.tools.at(-1)).toMatchObject({
      name: "t",
      named: false,
      effect: Effect.IRREVERSIBLE,
      shellArgument: "line",
      kind: { value: { script: 'eval -- "$WATCHBILL_ARG_1"' } },
    });
  });

  test.each([
    ["effect: read", 2, 'no "command"'],
    ["command: x\nid: Bash", 3, "already called"],
    ["command: x\neffect: reconcilable", 3, "probe"],
    ["command: x\nconfrim: true", 3, 'misspelt "confirm"'],
    ["command: x\ntimeout: soon", 3, "seconds"],
    ["command: x\nparameters: [{name: n, type: integer, default: many}]", 3, "fit its type"],
    ["parameters: [{name: n}]\ncommand: x\nprobe: echo $(({{n}}))", 4, "arithmetic"],
  ])("%j is refused", async (yaml, line, cause) => {
    const { agent, problems } = await tool(yaml);
    expect(agent.tools).toEqual([]);
    expect(problems[1]).toContain(`t.md:${line}: error`);
    expect(problems[1]).toContain(cause);
  });
});

describe("tools under headings", () => {
  const PAGE =
    "# pageTeam\n\nPages a team.\n\n## Parameters\n\n- **team** (string, required): Who\n  to page\n";
  const tool = (text) =>
    one("tools: pageTeam", { "ops/agent/tools/t.md": text, "ops/agent/tools/README.md": "Hi" });

  test("prose alone is followed by a child", async () => {
    const text = `${PAGE}\`tries\` (integer, default: 2)\n`;
    const { agent, problems } = await tool(text);
    expect(problems).toEqual([]);
    expect(agent.tools).toMatchObject([
      { description: "Pages a team.", effect: Effect.READ, kind: { value: { instructions: text.trim() } } },
    ]);
    expect(JSON.parse(agent.tools[0].inputSchema)).toMatchObject({
      properties: { team: { description: "Who to page" }, tries: { type: "integer", default: 2 } },
      required: ["team"],
    });
  });

  test("a command is run", async () => {
    const { agent } = await tool(
      `${PAGE}\n## Command\n\n\`\`\`sh\n# Loudly\n/tools/page.sh {{team}}\n\`\`\`\n`,
    );
    expect(agent.tools).toMatchObject([
      {
        effect: Effect.IRREVERSIBLE,
        kind: { value: { script: '# Loudly\n/tools/page.sh "${WATCHBILL_ARG_1}"' } },
      },
    ]);
  });

  test.each(["- the team to page", "- **n** (colour)", "| a | b |"])(
    "%s is refused at its line",
    async (line) => {
      expect((await tool(`${PAGE}${line}\n`)).problems[1]).toContain("t.md:9: error");
    },
  );
});

describe("skills and bundles", () => {
  const FILES = {
    "ops/agent/skills/a.md":
      "# drain\n\n## Triggers\n\n- drain\n- `move off`\n\n## Template\n\nGo.\n## Steps\nOne.\n",
    "ops/agent/skills/b.md": md("trigger: cert|tls, x509", "mode: careful\n"),
    "ops/agent/skills/pdf/SKILL.md": md("name: PDF\ndescription: Reads PDFs"),
    "ops/agent/skills/pdf/bin/x.py": "#!/usr/bin/env python3",
    "ops/agent/tools/agenda.sh": "date",
  };

  test("all three layouts load, and scripts are bundled", async () => {
    const root = write({ ...FILES, "ops/agent/a.md": md("id: a\ntools: read") });
    const { agents, bundles, sources, problems } = await loadSpaces(root, { builtins });
    expect([problems, [...sources]]).toEqual([[], [["ops/a", "ops/agent/a.md"]]]);
    expect(agents[0]).toMatchObject({
      skills: [
        { name: "drain", triggers: ["drain", "move off"], template: "Go.\n## Steps\nOne." },
        { name: "b", triggers: ["cert", "tls", "x509"], template: "mode: careful" },
      ],
      tools: [
        { name: "read" },
        { name: "load_skill", description: expect.stringContaining("- pdf: Reads PDFs") },
      ],
      bundle: digestOf(toBinary(BundleSchema, bundles[0])),
    });
    expect(bundles[0].files.map(({ path, executable }) => [path, executable])).toEqual([
      ["skills/pdf/SKILL.md", false],
      ["skills/pdf/bin/x.py", true],
      ["tools/agenda.sh", false],
    ]);
  });

  test.each([
    ["tools: []", [], 2],
    ["tools: read\ndisallowedTools: Skill", ["read"], 2],
    ["tools: read\nskills: drain", ["read"], 1],
    ["tools: Skill\nskills: [pdf]", ["load_skill"], 0],
  ])("%j narrows them", async (yaml, tools, skills) => {
    const { agent, problems } = await one(yaml, FILES);
    expect([toolsOf(agent), agent.skills.length, problems]).toEqual([tools, skills, []]);
  });

  test.each([
    ["out of the folder", () => join(write({ secret: "x" }), "secret"), "leaves the folder"],
    ["to a large file", () => "../../../../large", "bytes"],
    ["to its own folder", () => ".", "cannot be read"],
    ["into a ConfigMap's data", () => "../../../../..data/x", undefined],
  ])("a skill with a link %s", async (_, target, cause) => {
    const root = write({
      ...FILES,
      "ops/agent/config.md": "Work.",
      "..data/x": "",
      large: Buffer.alloc(5 << 20),
    });
    symlinkSync(target(), join(root, "ops/agent/skills/pdf/link"));
    const { agents, bundles, problems } = await loadSpaces(root, { builtins });
    expect(problems.map(({ message }) => message)).toEqual(cause ? [expect.stringContaining(cause)] : []);
    expect(bundles[0].files).toHaveLength(cause ? 1 : 4);
    expect(toolsOf(agents[0]).includes("load_skill")).toBe(!cause);
  });

  test("Claude Code's folder is a space", async () => {
    const root = write({
      ".claude/agents/sre/a.md": md("name: a\ntools: Bash(git diff:*), Edit(docs/*), Task(b)"),
      ".claude/agents/b.md": md("name: b"),
      ".claude/skills/pdf/SKILL.md": md("description: Reads PDFs"),
    });
    const { agents } = await loadSpaces(join(root, ".claude"), { builtins });
    expect(agents.map(qualifiedName)).toEqual(["claude/b", "claude/a"]);
    expect(agents[1].tools).toMatchObject([
      { name: "bash", readsOnly: true },
      { name: "load_skill" },
      { name: "invoke_agent" },
    ]);
  });
});

test.each([
  ["[{check: rateLimit, max: 5, per: 10m}]", ["*"], { max: 5, perSeconds: 600 }],
  ["[{check: sandbox, toolId: Write, paths: [/workspace/src/**, ./a/]}]", ["write"], { paths: ["src", "a"] }],
  ["[{check: sandbox}]", ["*"], { paths: ["."] }],
  ["[{check: validateOutput, schema: {type: array}}]", ["*"], { maxBytes: 0, schema: '{"type":"array"}' }],
  ["[{id: x, type: post_tool, tools: [write_file], command: x}]", ["write"], { script: "x", after: true }],
  [
    "{PreToolUse: [{matcher: '^(Bash|Edit.*)$', hooks: [{type: command, command: x, timeout: 5}]}]}",
    ["bash", "Edit*", "edit"],
    { script: "x", after: false, timeoutSeconds: 5 },
  ],
])("the hooks %s bind from an agent, a hook file and a space", async (hooks, tools, value) => {
  const yaml = `hooks: ${hooks}`;
  const { agent, problems } = await one(yaml, { "ops/agent/hooks/h.yaml": yaml, "ops/space.yaml": yaml });
  expect(problems).toEqual([]);
  expect(agent.hooks).toMatchObject(Array(3).fill({ tools, check: { value } }));
});

test("an agent narrows its space's limits and cannot widen them", async () => {
  const { agent } = await one(
    "mode: auto\nmaxTurns: 90\nbudget: {maxRuns: 9, maxDepth: 1}\ntools: bash, read",
    {
      "ops/space.yaml":
        "mode: Approve\nmaxIterations: 40\nbudget: {maxRuns: '3', maxDepth: 2}\nblockedTools: Bash",
    },
  );
  expect(agent).toMatchObject({
    mode: Mode.APPROVE,
    maxIterations: 40,
    budget: { maxRuns: 3, maxDepth: 1 },
    blockedTools: ["bash"],
    tools: [{ name: "read" }],
  });
});

test.each([
  ["space.manifest.json", '{"id": "sre", "name": "SRE", "model": "opus", "pages": []}'],
  [
    "space.config.ts",
    "throw 1; export default define({ pages: [{ id: 'x' }], id: 'sre', name: `SRE`, model: 'opus' });",
  ],
  [
    "space.config.ts",
    "const c: C = { id: 'sre', name: 'SRE', agent: { model: 'opus' } } as const; export default c",
  ],
])("%s gives its literals: %s", async (file, content) => {
  const { agent, problems } = await one("", { [`ops/${file}`]: content });
  expect(problems).toEqual([]);
  expect(agent).toMatchObject({ space: "sre", spaceName: "SRE", model: { id: "claude-opus-5-5" } });
});

test.each([
  ["", ["read", "spawn_agent"]],
  ["canInvokeAgents: [agent_a]", ["read", "invoke_agent", "spawn_agent"]],
  ["canInvokeAgents: []", ["read"]],
  ["blockedTools: spawn_agent", ["read"]],
])("canSpawn with %j", async (yaml, tools) => {
  const { agent, problems } = await one(`tools: read\ncanSpawn: true\n${yaml}`);
  expect([toolsOf(agent), problems]).toEqual([tools, []]);
});

describe("no agent loads without its restrictions", () => {
  const hooks = '{"hooks": [{"check": "confirmUser"}]}';
  test.each([
    ["ops/space.yaml", " \n"],
    ["ops/agent/hooks/h.json", ""],
    ["ops/agent/hooks.json", hooks],
    ["ops/hooks/h.json", hooks],
    ["ops/agent/hooks/pre/h.json", hooks],
    ["ops/agent/hooks/h.jsonc", hooks],
    ["ops/agent/space.yaml", "mode: propose"],
    ["ops/spaces.yaml", "mode: propose"],
  ])("%s that is empty or misplaced stops the space", async (path, text) => {
    const { agents, problems } = await one("", { [path]: text });
    expect([agents, problems]).toEqual([
      [],
      expect.arrayContaining([expect.stringContaining(`${path}:1: error`)]),
    ]);
  });

  test.each([
    ["ops/agent/hooks", "missing"],
    ["ops/space.yaml", "outside"],
    ["ops/agent/a.md", "outside"],
  ])("nor when %s is a link to something %s", async (path, target) => {
    const outside = write({ outside: path.endsWith(".md") ? md("id: a") : "name: Private" });
    const root = write({ "ops/agent/a.md": md("id: a") });
    rmSync(join(root, path), { force: true });
    symlinkSync(join(outside, target), join(root, path));
    expect((await loadSpaces(root, { builtins })).agents).toEqual([]);
  });

  test("a hook that could never run is refused", async () => {
    expect(
      (await one("hooks: [{ toolId: invoke_agent, check: validateOutput, maxSize: 5 }]")).agents,
    ).toEqual([]);
  });

  test("an empty config.md is not an agent with every tool, and a misspelt tool is pointed out", async () => {
    expect((await load({ "ops/agent/config.md": "" })).agents).toEqual([]);
    expect((await one("blockedTools: [wirte, git, rm]")).problems).toEqual([
      expect.stringContaining("If you meant write"),
    ]);
  });
});
