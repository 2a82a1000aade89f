import { expect, test } from "vitest";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf } from "./support/folders.ts";
import { call, calls } from "./support/model.ts";

const settings = { mode: "auto" };
const says = (content, more) => ({ messages: [{ role: "user", content }], ...more });
const tidy =
  "# tidy\n\nTidies code.\n\n## Triggers\n\n- clean up\n\n## Template\n\nTidy only {{filePath}}.\n";

test("a skill fires on its trigger, and a skill folder is loaded on demand with its scripts read-only", async () => {
  const spaceFiles = {
    "agent/skills/tidy.md": tidy,
    "agent/skills/count/SKILL.md": "---\nname: count\ndescription: Counts lines\n---\nRun count.sh.\n",
    "agent/skills/count/count.sh": "wc -l < a",
  };
  const list = [
    call("load_skill", { name: "count" }),
    call("load_skill", { name: "count", file: "../../../../token" }),
    call("bash", { command: "sh /skills/count/count.sh; touch /skills/count/x" }),
  ];
  const system = await deploy({
    settings,
    spaceFiles,
    files: { a: "1\n2\n" },
    parts: { solo: [calls(...list)] },
  });

  expect((await system.result("solo", "a", says("Please Clean Up src/a.ts"))).text).toMatch(
    /Run count\.sh\..*leads out.*\b2\n.*Read-only/s,
  );
  expect(system.model.requests[0].system).toContain("Tidy only src/a.ts.");
  await system.result("solo", "b", says("A cleanup of src/a.ts"));
  expect(system.model.requests.at(-1).system).not.toContain("Tidy only");
});

test("a tool that is only prose runs as a child that follows it with the caller's tools", async () => {
  const prose =
    "# review\n\nReview a file.\n\n## Parameters\n\n- **filePath** (string, required): The file\n\n## Description\n\nLook for races.\n";
  const system = await deploy({
    agents: { solo: { tools: ["read", "review"] } },
    spaceFiles: { "agent/tools/review.md": prose },
    files: { a: "racy" },
    parts: {
      solo: [calls(call("review", { filePath: "a" }))],
      review: [({ prompt }) => calls(call("read", { path: JSON.parse(prompt.split("\n")[1]).filePath }))],
    },
  });

  expect(await system.result("solo")).toMatchObject({ text: "racy", children: [{ status: "completed" }] });
  expect(system.model.requests[1]).toMatchObject({
    tools: ["read", "read_output"],
    system: expect.stringContaining("Look for races."),
  });
});

test("a spawned child has only the tools that it was given, and its prompt is not a template", async () => {
  const spawn = call("spawn_agent", {
    name: "Auditor",
    systemPrompt: "Audit {{context.agent.id}}.",
    task: "Go.",
    tools: ["read"],
  });
  const parts = { solo: [calls(spawn)], Auditor: [calls(call("write", { path: "fix", content: "x" }))] };
  const system = await deploy({ settings, agents: { solo: { canSpawn: true } }, parts });

  expect((await system.result("solo")).actions).toMatchObject([{ tool: "write", state: "denied" }]);
  expect(system.model.requests[1]).toMatchObject({
    tools: ["read"],
    system: expect.stringContaining("Audit {{context.agent.id}}."),
  });
  expect(linesOf(system.workspace, "fix")).toEqual([]);
});

test("a follow-up continues the conversation, in the same workspace and under no looser a mode", async () => {
  const solo = [
    calls(call("write", { path: "a", content: "kept" })),
    { text: "Saved." },
    calls(call("read", { path: "a" })),
    { text: "Read." },
    calls(call("write", { path: "a", content: "" })),
    { text: "Proposed." },
  ];
  const system = await deploy({
    settings,
    ownWorkspace: true,
    spaceFiles: { "agent/skills/tidy.md": tidy },
    agents: { solo: {}, other: {} },
    parts: { solo },
  });
  await system.result("solo", "first", says("Save it."));
  const second = await system.result(
    "solo",
    "second",
    says("Now clean up src/a.ts", { followUp: "first", mode: "propose" }),
  );

  const [earlier, later] = [1, 3].map((at) => system.model.requests[at]);
  expect(second).toMatchObject({ text: "Read.", turns: 2 });
  expect(later.body.messages.slice(0, earlier.body.messages.length)).toEqual(earlier.body.messages);
  expect([later.userTexts.at(-1), later.results.at(-1).text]).toEqual([
    expect.stringContaining("Tidy only src/a.ts."),
    "kept",
  ]);
  expect(
    (await system.result("solo", "third", says("Empty it.", { followUp: "second" }))).actions,
  ).toMatchObject([{ state: "proposed" }]);
  for (const bad of [
    dispatch("solo", "x", { followUp: "missing" }),
    dispatch("other", "y", { followUp: "first" }),
  ]) {
    expect((await system.http("POST", "/v1/runs", bad)).body.error.message).toMatch(/^followUp:/);
  }
});

test("an agent that is denied bash or write keeps no default tool that changes files in their place", async () => {
  const system = await deploy({
    agents: {
      all: {},
      careful: { disallowedTools: "Write, Edit, Bash" },
      named: { tools: ["rm"], blockedTools: ["bash"] },
    },
  });
  const { agents } = (await system.http("GET", "/v1/agents")).body;
  const changing = ["rm", "chmod", "mkdir", "git_add", "git_commit"];
  expect(agents.map(({ tools }) => changing.filter((name) => tools.includes(name)))).toEqual([
    changing,
    [],
    ["rm"],
  ]);
});
