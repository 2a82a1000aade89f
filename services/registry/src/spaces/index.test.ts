import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { create } from "@bufbuild/protobuf";
import { Effect, Mode, qualifiedName, ToolDefinitionSchema } from "@watchbill/protocol";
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
    ...["", "mystery", "openai/gpt-4o", "acme/x", "ollama/"].map((model) => [
      `--model ${model}`,
      ".",
      { model },
    ]),
    ["a bad default", ".", { defaultModel: "acme/x" }],
    ["a bad URL", ".", { baseUrl: "localhost:1" }],
  ])("%s is a fault", async (_, folder, options) => {
    await expect(loadSpaces(join(scratch, folder), { builtins, ...options })).rejects.toMatchObject({
      code: "INVALID_SETTINGS",
    });
  });

  test.each([
    ["ops/space.yaml", "blockedTools: [bash]"],
    ["ops/space.yaml", "rules: []"],
    ["ops/space.yml", "mode: propose"],
    ["ops/space.yaml", "model: [open"],
    ["ops/agent/hooks/guard.json", "{}"],
  ])("%s with %s stops its own space only", async (file, content) => {
    const { agents, problems } = await one("", { [file]: content, "web/agent/config.md": "" });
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
      "an unquoted colon",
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
    [md("id: b\ntools: Read, Bash(git diff:*)"), 3, "part of a tool"],
    [md("id: b\ndisallowedTools: Read(.env)"), 3, "only Bash"],
    [md("id: b\npermissions: {deny: [x]}"), 3, "nothing enforces"],
    [md("id: b\nmode: careful"), 3, "propose"],
    [md("id: b\nbudget:\n  maxTokens: -1"), 4, "budget.maxTokens"],
    [md("id: b\nhooks:\n  - check: rateLimit"), 4, "enforced yet"],
    [md("id: b\nhooks:\n  PreToolUse: []"), 3, "enforced yet"],
    [md("id: b\nmodel: gpt-4o"), 3, "not supported yet"],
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
    "canSpawn: true",
    "planning: true",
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
  ["model: llama3:8b", "", {}, "ollama llama3:8b"],
  ["model: openai/gpt-4o\nprovider: openai-compatible", "", {}, "openai-compatible openai/gpt-4o"],
  ["model: gpt-4o", LOCAL, { model: "openai-compatible/a/b" }, "openai-compatible a/b"],
  [LOCAL, "", { baseUrl: "http://localhost:2" }, "ollama qwen http://localhost:2 KEY"],
])("the model of agent %j in space %j with %j", async (yaml, space, options, expected) => {
  const { agent, problems } = await one(yaml, { "ops/space.yaml": space }, options);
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
    ["id: t", 2, 'no "command"'],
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
