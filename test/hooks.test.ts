import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deploy } from "./support/deployment.ts";
import { linesOf } from "./support/folders.ts";
import { call, calls, invoke } from "./support/model.ts";

const settings = { mode: "auto" };
const bash = (command) => call("bash", { command });
const before = (check, more) => ({ type: "preToolExecution", toolId: "*", check, ...more });
const told = (system) => system.model.requests.at(-1).results.map(({ text }) => text.trim());

test("rateLimit is exact across runs, children, replicas and restarts", async () => {
  const hooks = [before("rateLimit", { toolId: "bash", max: 7, per: 3600 })];
  const agents = { lead: { hooks, canInvokeAgents: ["solo"] }, solo: {} };
  const system = await deploy({
    settings,
    agents,
    parts: { lead: [calls(invoke("solo"))], solo: [calls(bash("echo x >> ledger"))] },
  });
  await system.serve("hook-gate");
  const storm = async (count) =>
    (await Promise.all(Array.from({ length: count }, () => system.result("lead")))).map(
      ({ actions }) => actions[0].state,
    );

  expect(await storm(4)).toEqual(Array(4).fill("attempted"));
  await system.restart("hook-gate");
  await system.serve("hook-gate");
  expect((await storm(12)).filter((state) => state === "denied")).toHaveLength(9);
  expect(linesOf(system.workspace, "ledger")).toHaveLength(7);
});

test("validateOutput withholds what is too large or of the wrong shape, and the action stands", async () => {
  const after = (more) => ({ type: "postToolExecution", check: "validateOutput", ...more });
  const hooks = [
    after({ toolId: "read", maxSize: 100_000 }),
    after({ toolId: "bash", schema: { type: "object", required: ["ok"] } }),
  ];
  const list = [
    call("read", { path: "long" }),
    call("read", { path: "huge" }),
    bash(`echo '{"ok":1}'`),
    bash("echo private | tee ledger"),
  ];
  const files = { long: "a\n".repeat(40_000), huge: "b\n".repeat(60_000) };
  const system = await deploy({
    settings,
    agents: { solo: { hooks } },
    files,
    parts: { solo: [calls(...list)] },
  });

  expect((await system.result("solo")).actions).toMatchObject([{ state: "attempted" }]);
  expect(told(system)).toEqual([
    expect.stringMatching(/^a\na/),
    expect.stringContaining("120000 bytes"),
    '{"ok":1}',
    expect.stringMatching(/ran \(attempted\).*It is not JSON\.$/),
  ]);
});

test("sandbox confines file tools and shells, through links too, and children only narrow it", async () => {
  const agents = {
    lead: { hooks: [before("sandbox", { paths: ["src", "docs"] })], canInvokeAgents: ["solo"] },
    solo: { hooks: [before("sandbox", { paths: ["src/app", "secrets"] })] },
  };
  const files = { "src/app/a": "open", "src/b": "closed", "docs/c": "closed", "secrets/d": "closed" };
  const looks = ["src/app/a", "src/b", "docs/c", "secrets/d", "src/app/link"].map((path) =>
    call("read", { path }),
  );
  const rest = [
    call("grep", { pattern: "open|closed" }),
    bash("grep -rs . ."),
    bash("cat src/app/link; echo x > src/app/new; echo x > top"),
    call("write", { path: "docs/c", content: "" }),
  ];
  const system = await deploy({
    settings,
    agents,
    files,
    parts: { lead: [calls(invoke("solo"))], solo: [calls(...looks, ...rest)] },
  });
  symlinkSync("../../secrets/d", join(system.workspace, "src/app/link"));

  const { text } = await system.result("lead");
  expect(text).not.toContain("closed");
  expect(text).toMatch(/^open \|.*sandbox hook allows: src\/app.*src\/app\/a:1:open.*src\/app\/a:open/s);
  expect(["src/app/new", "top", "docs/c"].map((path) => linesOf(system.workspace, path))).toEqual([
    ["x"],
    [],
    ["closed"],
  ]);
});

test.each([
  { why: "passes", command: 'test "$TOOL_NAME" = bash', state: "attempted" },
  { why: "exits non-zero", command: "/hooks/guard.sh", state: "denied", says: "No ledgers" },
  {
    why: "prints a block and exits 0",
    command: `echo checking; echo '{"block": true, "message": "Frozen."}'`,
    state: "denied",
    says: "Frozen.",
  },
  {
    why: "reads Claude Code's event",
    command: `grep -q '"tool_name":"Bash"' && exit 2`,
    state: "denied",
    says: "Exit code 2",
  },
  { why: "times out", command: "sleep 30", timeout: 0.2, state: "denied", says: "timed out" },
  { why: "tries to write", command: "touch ledger", state: "denied", says: "Read-only" },
  {
    why: "objects to the output",
    type: "post_tool",
    command: 'test "$TOOL_OUTPUT" = other',
    state: "attempted",
    says: "withholds",
  },
])("a command hook that $why", async ({ state, says = "", why: _, ...hook }) => {
  const spaceFiles = {
    "agent/hooks/guard.json": JSON.stringify({
      hooks: [
        {
          id: "guard",
          type: "pre_tool",
          tools: ["bash"],
          ...hook,
          command: hook.command.replace("/hooks", "bash /hooks"),
        },
      ],
    }),
    "agent/hooks/guard.sh": 'case $TOOL_INPUT in *ledger*) echo "No ledgers"; exit 1;; esac',
  };
  const system = await deploy({
    settings,
    spaceFiles,
    parts: { solo: [calls(bash("echo x | tee ledger"))] },
  });

  expect(await system.result("solo")).toMatchObject({
    actions: [{ state }],
    text: expect.stringContaining(says),
  });
  expect(linesOf(system.workspace, "ledger")).toHaveLength(state === "denied" ? 0 : 1);
});
