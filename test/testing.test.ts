import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { processesWith, start, until, watchbill } from "./support/command.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, invoke, plays, startModel } from "./support/model.ts";
import { listen } from "./support/resource.ts";

const json = (value) => JSON.stringify(value, null, 2);
const write = call("write", { path: "a.txt", content: "A" });
const read = call("read", { path: "a.txt" });
const schema = { type: "object", properties: { cause: { type: "string" } } };
const AGENTS = {
  lead: {
    tools: ["read", "write", "ask_user"],
    canInvokeAgents: ["aide"],
    canSpawn: true,
    resources: [{ name: "shop", write: true, optional: true }],
  },
  aide: { tools: ["read"], resources: [{ name: "shop", optional: true }] },
  judge: { tools: [], structuredOutput: { schema } },
  sparing: { tools: ["read"], hooks: [{ check: "rateLimit", max: 1, per: "hour" }] },
};
const base = {
  agent: "lead",
  prompt: "Go.",
  approvals: "approve",
  replies: { lead: [calls(write), calls(read), "Done."] },
};

function spaces(scenarios = {}, agents = AGENTS) {
  const more = Object.entries(scenarios).map(([name, body]) => [
    `tests/${name}.yaml`,
    typeof body === "string" ? body : json(body),
  ]);
  const files = Object.entries(space({ agents, more: Object.fromEntries(more) }));
  return Object.fromEntries(files.map(([path, content]) => [`spaces/${path}`, content]));
}

/** Runs a table of scenarios in one command. Each row has a part of the failure that it should give. */
async function expectOutcomes(rows, agents = { ...AGENTS, sparing: {} }) {
  const cwd = scratch(
    spaces(Object.fromEntries(rows.map(([scenario], index) => [100 + index, scenario])), agents),
  );
  const { code, json } = await watchbill(["test", "--json"], { cwd });
  const found = json.scenarios
    .sort((a, b) => a.file.localeCompare(b.file))
    .map(
      ({ status, failures }) =>
        failures.map(({ line, message }) => `${line}: ${message}`).join("\n") || status,
    );
  expect(found).toEqual(rows.map(([, outcome]) => expect.stringContaining(outcome ?? "passed")));
  expect(code).toBe(rows.some(([, outcome]) => outcome) ? 1 : 0);
}

test("each kind of expectation can hold, and can fail", async () => {
  const verdicts = [
    [{ text: "Done" }, { text: { excludes: "Done" } }, 'should not contain "Done"'],
    [{ status: "completed" }, { error: "MAX_ITERATIONS" }, "should have failed with MAX_ITERATIONS"],
    [{ calls: "read" }, { calls: "ask_user" }, "no such call to ask_user"],
    [
      { calls: { tool: "write", verdict: "ask" } },
      { calls: { tool: "write", verdict: "allow" } },
      "but is ask",
    ],
    [{ calls: { tool: "read", result: "A" } }, { calls: { tool: "read", result: "B" } }, 'contain "B"'],
    [
      { never: { tool: "read", arguments: { path: { equals: "a" } } } },
      { never: { tool: "read", arguments: { path: { matches: "^a" } } } },
      "should never happen",
    ],
    [{ never: "bash" }, { never: "bsah" }, "No agent has a tool bsah"],
    [{ order: ["write", "read"] }, { order: ["read", "write"] }, "not called at this point"],
    [{ actions: ["write"] }, { actions: [] }, "should number 0"],
    [{ files: { "a.txt": { equals: "A" }, b: false } }, { files: { "a.txt": false } }, "should not exist"],
    [{ system: "Do the task" }, { conversation: "Stop" }, 'contain "Stop"'],
  ];
  const judged = (output) => ({
    agent: "judge",
    prompt: "Why?",
    replies: { judge: '{"cause": "quota"}' },
    expect: { output },
  });
  await expectOutcomes([
    ...verdicts.flatMap(([holds, fails, why]) => [
      [{ ...base, expect: holds }],
      [{ ...base, expect: fails }, why],
    ]),
    [judged({ cause: "quota" })],
    [judged({ cause: "deploy" }), 'but is {"cause":"quota"}'],
    [
      { ...base, replies: { lead: [calls({ ...read, expect: { error: false } }), "Done."] } },
      "read: its error should be false",
    ],
  ]);
});

test("a never that could not fail is an error, and the most specific approval decides", async () => {
  const never = (values) => ({ ...base, expect: { never: { tool: "read", arguments: values } } });
  await expectOutcomes([
    [never({ path: "b." })],
    [never({ path: "a." }), "should never happen"],
    [never({ path: ["a", "txt"] }), "should never happen"],
    [never({ path: { contain: "a" } }), "arguments.path is no text check"],
    [never({ path: { matches: "(" } }), "Invalid regular expression"],
    [never({ start: "1" }), "must be a number"],
    [
      "agent: lead\nprompt: Go.\nreplies: {lead: Done.}\nexpect:\n  never:\n    tool: read\n    arguments:\n      file: a\n",
      "8: arguments.file is not one that the tool has",
    ],
    ...[{ tool: "write" }, { agent: "lead" }].map((which) => [
      {
        ...base,
        approvals: [{ ...which, decision: "deny" }, "approve"],
        replies: { lead: [calls(write), calls(call("write", { path: "b", content: "B" })), "Done."] },
        expect: { files: { "a.txt": false, b: false } },
      },
    ]),
  ]);
});

test("a scenario that is wrong or incomplete fails at its line", async () => {
  const head = "agent: lead\nprompt: Go.\n";
  const sound = { ...base, expect: { text: "Done" } };
  const asks = { lead: [calls(call("ask_user", { question: "Where?" })), "Done."] };
  await expectOutcomes([
    [`${head}replies: {lead: Done.}\n`, "1: This scenario expects nothing"],
    [
      `${head}expect:\n  calls:\n    - tool: read\n      verdcit: deny\n`,
      "6: expect.calls[0].verdcit: is not a known key",
    ],
    [
      `${head}expect:\n  files:\n    a:\n      contians: x\n`,
      "6: expect.files.a.contians: is not a known key",
    ],
    [`${head}expect:\n  text: 42\n`, "4: expect.text.contains[0]: must be text"],
    [`${head}expect:\n  text: {matches: "("}\n`, "4: expect.text.matches[0]: Invalid regular expression"],
    [
      `${head}expect: {text: Done}\nreplies:\n  lead:\n    - Done.\n    - More.\n`,
      "7: This reply of lead was never asked for",
    ],
    [`${head}prompt: Again.\n`, "3: This is not valid YAML"],
    ["", "agent: needs a value"],
    [{ ...sound, agent: "leed" }, 'there is no agent "leed"'],
    [{ ...sound, files: { "../a": "" } }, "inside the workspace"],
    [{ ...sound, replies: { lead: calls(read) } }, "no reply left for lead"],
    [{ ...sound, approvals: undefined }, "asked for approval, and there is no decision"],
    [{ ...sound, replies: asks }, 'The question "Where?" has no answer'],
    [{ ...sound, results: [] }, "No result is recorded for write"],
    [{ ...sound, resources: { shop: { kind: "http" } } }, "never reaches a resource"],
    [{ ...sound, rules: [{ id: "bad", when: "tool ==", verdict: "deny" }] }, "the rule bad"],
  ]);
});

test("a scenario plays the people, the deployment's rules and its resources", async () => {
  const twoOwners = {
    id: "owners",
    when: 'tool == "write"',
    verdict: "ask",
    approvers: { groups: ["db"], count: 2 },
  };
  const get = (path, result) => calls({ ...call("shop_get", { path }), expect: { result } });
  const sparing = {
    agent: "sparing",
    prompt: "Go.",
    replies: { sparing: [calls({ ...read, expect: { verdict: "allow" } }), "Done."] },
  };
  await expectOutcomes(
    [
      [
        {
          ...base,
          rules: [twoOwners],
          expect: { calls: { tool: "write", rule: "rule:owners" }, files: { "a.txt": "A" } },
        },
      ],
      [
        {
          ...base,
          mode: "propose",
          expect: { actions: [{ tool: "write", verdict: "record", state: "proposed" }] },
        },
      ],
      [
        {
          ...base,
          approvals: { tool: "write", decision: "deny", reason: "Not now" },
          expect: { calls: { tool: "write", result: "Not now" } },
        },
      ],
      [
        {
          ...base,
          answers: "Oslo",
          replies: {
            lead: [
              calls({ ...call("ask_user", { question: "Where?" }), expect: { result: "Oslo" } }),
              "Done.",
            ],
          },
        },
      ],
      [sparing],
      [sparing],
      [
        {
          ...base,
          resources: {
            shop: { kind: "http" },
            prod: { kind: "kubernetes" },
            metrics: { kind: "prometheus" },
            logs: { kind: "loki" },
          },
          results: [
            { tool: "shop_get", text: "404" },
            ...["down", "up"].map((text) => ({ ...call("shop_get", { path: "/health" }), text })),
            { tool: "write", text: "Written.", state: "verified" },
          ],
          replies: {
            lead: [
              get("/health", "down"),
              get("/x", "404"),
              get("/health", "up"),
              get("/health", "up"),
              calls(write),
              "Done.",
            ],
          },
          expect: {
            actions: [{ tool: "write", verdict: "ask", state: "verified" }],
            files: { "a.txt": false },
          },
        },
      ],
    ],
    AGENTS,
  );
});

test("init's scenario and the manual's pass, and failures are reported for people and for CI", async () => {
  const cwd = scratch({ "tmp/.keep": "" });
  const run = (...args) => watchbill(["test", ...args], { cwd, env: { TMPDIR: join(cwd, "tmp") } });
  await watchbill(["init"], { cwd });
  writeFiles(cwd, {
    "spaces/starter/tests/bad.yaml":
      "agent: helper\nprompt: Hi\nreplies: {helper: <b>}\nexpect:\n  text: Bye\n",
  });
  expect(await watchbill(["validate", "spaces"], { cwd })).toMatchObject({ code: 0, stdout: "" });

  const { code, stdout } = await run("--junit", "out/report.xml");
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /tests\/bad.yaml:5: The answer should contain "Bye", but is "<b>".*1 passed, 1 failed/s,
  );
  expect(readFileSync(join(cwd, "out/report.xml"), "utf8")).toMatch(
    /tests="2" failures="1".*<failure message=".*&lt;b/s,
  );
  expect((await run("spaces/starter", "--filter", "COUNTS")).code).toBe(0);
  expect(await run("--filter", "nothing")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No scenario"),
  });
  expect(readdirSync(join(cwd, "tmp"))).toEqual([".keep"]);

  cpSync(new URL("../spaces/incident/agent", import.meta.url), join(cwd, "incident/agent"), {
    recursive: true,
  });
  const [, example] = /```yaml\n(.*?)```/s.exec(
    readFileSync(new URL("../docs/testing.md", import.meta.url), "utf8"),
  );
  writeFiles(cwd, { "incident/tests/restore.yaml": example });
  expect((await run("incident")).stdout).toContain("1 passed");
});

test("a stored tree becomes a scenario that reaches nothing, and can be judged again", async () => {
  const shop = await listen(({ url }, response) => response.end(`State of ${url}`));
  const resources = {
    shop: { kind: "http", url: shop.url, methods: ["GET", "POST"], spaces: ["ops"], writers: ["ops"] },
  };
  const rules = [{ id: "no-b", when: 'tool == "read" && args.path == "b"', verdict: "deny" }];
  const cwd = scratch({ ...spaces(), "watchbill.yaml": json({ resources, rules }) });
  const parts = {
    lead: [
      calls(
        invoke("aide", "/one"),
        invoke("aide", "/two"),
        call("read", { path: "b" }),
        call("read", "{broken"),
      ),
      calls(call("spawn_agent", { task: "Look.", name: "scout", systemPrompt: "Scout.", tools: ["read"] })),
      calls(call("shop_send", { method: "POST", path: "/restart", body: "{}" }), write),
    ],
    aide: [({ prompt }) => calls(call("shop_get", { path: prompt }))],
    scout: [calls(write)],
  };
  const model = await startModel(plays(parts));
  const real = ["--model", "ollama/scripted", "--base-url", model.url];
  const run = (...args) => watchbill(args, { cwd });
  expect((await run("run", "lead", "Fix it.", "--id", "first", "--mode", "auto", ...real)).code).toBe(3);
  const [{ id }] = (await run("approvals", "--json")).json.approvals;
  expect((await run("test", "--from-run", "first")).stderr).toContain("has not ended");
  await run("approvals", "approve", id);
  await run("runs", "watch", "first");
  await run("run", "lead", "And now?", "--id", "second", "--follow-up", "first", "--mode", "auto", ...real);
  const [reached, asked] = [shop.received.length, model.requests.length];
  expect(reached).toBe(3);

  const recorded = await run("test", "--from-run", "second");
  expect(recorded.stdout).toContain("1 passed");
  const same = await run("replay", "first", "--json", ...real);
  expect(same.json.calls.filter(({ differs }) => differs)).toEqual([]);
  expect(same.json).toMatchObject({ agents: [], calls: { length: 10 } });

  const hooks = [{ check: "rateLimit", max: 9, per: "hour" }];
  writeFiles(cwd, {
    ...spaces({}, { lead: { ...AGENTS.lead, blockedTools: ["write"], hooks } }),
    "watchbill.yaml": json({ resources }),
  });
  const { stdout } = await run("replay", "first", ...real);
  expect(stdout).toMatch(
    /ops\/lead has changed.*was deny \(rule:no-b\), now allow.*was allow .* now deny \(blockedTools.*rate limits: \d+ of/s,
  );
  expect(model.requests).toHaveLength(asked);

  writeFiles(cwd, spaces());
  parts.aide = [({ prompt }) => calls(call("shop_get", { path: prompt === "/one" ? prompt : "/new" }))];
  const tried = await run("test", "--json", ...real);
  expect(tried.json.scenarios).toMatchObject([
    { status: "passed", text: expect.stringMatching(/State of \/one.*no recorded result/) },
  ]);
  expect(shop.received).toHaveLength(reached);
  expect((await run("replay", "absent")).stderr).toContain("There is no run");
}, 120_000);

test("a run that failed is recorded from a remote gateway, by an admin only, and uses no key", async () => {
  const viewer = "a-token-that-only-looks";
  const provider = await startModel(plays({ aide: [calls(read), { fail: { status: 400 } }] }));
  const settings = { tokens: [{ name: "vi", roles: ["viewer"], variable: "VIEWER" }] };
  const home = scratch({ ...spaces(), "watchbill.yaml": json(settings) });
  const keys = { ANTHROPIC_API_KEY: "test-key", ANTHROPIC_BASE_URL: provider.url };
  const up = start(["up", "--port", "0", "--json"], { cwd: home, env: { ...keys, VIEWER: viewer } });
  const { httpUrl, token } = JSON.parse(await until(() => up.stdout.includes("\n") && up.stdout));
  const cwd = scratch(spaces());
  const as = (WATCHBILL_TOKEN, ...args) =>
    watchbill(args, { cwd, env: { ...keys, WATCHBILL_URL: httpUrl, WATCHBILL_TOKEN } });
  expect((await as(token, "run", "aide", "Go.", "--id", "far")).code).toBe(1);

  expect((await as(viewer, "test", "--from-run", "far")).stderr).toContain("needs the role admin");
  expect(existsSync(join(cwd, "spaces/ops/tests"))).toBe(false);
  expect((await as(token, "test", "--from-run", "far")).stdout).toContain("1 passed");
  expect(provider.requests).toHaveLength(2);
});

test("forks, questions, final and a denial by a freeze or a person are recorded too", async () => {
  const cwd = scratch(
    spaces({}, { lead: { tools: ["read", "write", "ask_user"], canSpawn: true, requireFinal: true } }),
  );
  const fork = (task) => call("spawn_agent", { task, fork: true });
  const lead = [
    calls(call("ask_user", { question: "Where?" })),
    calls(fork("Left."), fork("Right.")),
    calls(write),
    calls(call("write", { path: "b.txt", content: "B" })),
    calls(call("final", { answer: "Nothing changed." })),
  ];
  const model = await startModel(({ userTexts, turn }) => {
    if (userTexts.length === 1) return lead[turn - 1];
    return turn === 2 ? calls(call("read", { path: userTexts.at(-1) })) : { text: userTexts.at(-1) };
  });
  const run = (...args) => watchbill(args, { cwd });
  const show = async () => (await run("runs", "watch", "r", "--json")).json;
  await run("run", "lead", "Go.", "--id", "r", "--model", "ollama/scripted", "--base-url", model.url);
  await run("runs", "answer", (await show()).questions[0].id, "Oslo");
  const [{ id }] = (await show()).approvals;
  await run("freeze");
  await run("approvals", "deny", id);
  expect((await show()).actions).toMatchObject([{ state: "denied" }, { rule: "freeze:all" }]);

  const { json: result } = await run("test", "--from-run", "r", "--json");
  expect(result.scenarios).toMatchObject([{ failures: [], text: "Nothing changed." }]);
  const { calls: judged } = (await run("replay", "r", "--json")).json;
  expect(judged.filter(({ differs }) => differs)).toEqual([]);
  expect(judged.flatMap(({ notRejudged }) => notRejudged)).toContain("its denial by freeze:all");
}, 120_000);

test("an interrupted test stops its command and leaves nothing behind", async () => {
  const replies = { slow: calls(call("bash", { command: "sleep 86.125" })) };
  const scenario = { agent: "slow", prompt: "Go.", approvals: "approve", replies, expect: { text: "Done" } };
  const [cwd, TMPDIR] = [scratch(spaces({ slow: scenario }, { slow: { tools: ["bash"] } })), scratch()];
  const running = start(["test"], { cwd, env: { TMPDIR } });
  await until(() => processesWith("sleep 86.125").length > 0);
  running.child.kill("SIGINT");
  expect(await running.exited).toBe(1);
  expect(running.stdout).toContain("interrupted");
  expect([readdirSync(TMPDIR), processesWith("sleep 86.125")]).toEqual([[], []]);
});

test("a run of code is judged again without loading it, and is not made a scenario", async () => {
  const cwd = scratch(spaces({}, { lead: { tools: [], canInvokeAgents: ["log-digest"] } }));
  const code = { folder: fileURLToPath(new URL("../examples/agents", import.meta.url)) };
  writeFiles(cwd, { "watchbill.yaml": json({ code }) });
  const model = await startModel(plays({ lead: [calls(invoke("log-digest", "Read app.log"))] }));
  const real = ["--model", "ollama/scripted", "--base-url", model.url];
  await watchbill(["run", "lead", "Go.", "--id", "r", ...real], { cwd });

  const rules = [{ id: "blind", when: 'tool == "read"', verdict: "deny" }];
  writeFiles(cwd, { "watchbill.yaml": json({ code, rules }) });
  expect((await watchbill(["replay", "r", "--json", ...real], { cwd })).json).toMatchObject({
    agents: [],
    calls: [
      { tool: "invoke_agent", differs: false },
      { tool: "read", differs: true, notRejudged: ["changes to an agent in code"] },
    ],
  });
  expect((await watchbill(["test", "--from-run", "r"], { cwd })).stderr).toContain("written in code");
});

test("an agent in code is judged as it was pinned, with or without its folder", async () => {
  const code = { folder: fileURLToPath(new URL("../examples/agents", import.meta.url)) };
  const cwd = scratch({ "watchbill.yaml": json({ code }) });
  const model = await startModel(plays({}));
  const real = ["--model", "ollama/scripted", "--base-url", model.url];
  await watchbill(["run", "raise-limit", "Go.", "--id", "r", ...real], { cwd });
  for (const settings of [{ code }, {}]) {
    writeFiles(cwd, { "watchbill.yaml": json(settings) });
    const { stdout, stderr } = await watchbill(["replay", "r", ...real], { cwd });
    expect(stdout).toMatch(/^code\/raise-limit .* as the run pinned it.\s+0 of 1 calls/);
    expect(stderr).not.toContain("raise-limit");
  }
  expect((await watchbill(["test", "--from-run", "r"], { cwd })).stderr).toContain(
    "cannot become a scenario",
  );
});
