import { mkdirSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addresses, BundleSchema, Mode, SignedSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { start, until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { calls, held, invoke } from "./support/model.ts";

const services = ["registry", "gateway"];
const INVALID = "---\nmode: [\n---\n";
/** Longer than the registry waits before it believes a deletion. */
const SETTLED_MS = 1200;

const agentsOf = async (site) => (await site.http("GET", "/v1/agents")).body.agents;
const versionsOf = async (site, query = "") => (await site.http("GET", `/v1/versions${query}`)).body.versions;
const published = (site, names) =>
  until(async () => (await agentsOf(site)).map(({ name }) => name).join() === names.join());
const edit = (folder, agents) => writeFiles(folder, space({ agents }));

test("an edit, an addition and a deletion are published, each as one version", async () => {
  const site = await deploy({ services, agents: { a: {}, b: {} } });
  edit(site.spaces, { a: { name: "A2" }, c: {} });
  await published(site, ["A2", "b", "c"]);
  rmSync(join(site.spaces, "ops/agent/b.md"));
  await published(site, ["A2", "c"]);
  const changes = (await versionsOf(site)).map(({ changes }) =>
    changes.map((one) => `${one.change} ${one.agent}`),
  );
  expect(changes).toEqual([
    ["removed ops/b"],
    ["changed ops/a", "added ops/c"],
    ["added ops/a", "added ops/b"],
  ]);
  expect(await versionsOf(site, "?agent=c")).toHaveLength(1);
  await site.restart("registry");
  expect(await versionsOf(site)).toHaveLength(3);
});

test("a space in Claude Code's layout is watched too, with the tools beside its agents", async () => {
  const agent = (name) => `---\nid: a\nname: ${name}\n---\nHelp.\n`;
  const site = await deploy({ services, spaces: scratch({ "ops/agents/team/a.md": agent("A") }) });
  writeFiles(site.spaces, { "ops/agents/team/a.md": agent("A2") });
  await published(site, ["A2"]);
  writeFiles(site.spaces, { "ops/tools/clock.md": "---\ndescription: The time\ncommand: date\n---\n" });
  await until(async () => (await agentsOf(site))[0].tools.includes("clock"));
});

test.each([
  { what: "a ConfigMap's ..data", link: "..data", given: "." },
  { what: "the folder itself", link: "current", given: "current" },
])("a swap of the link that is $what is published", async ({ link, given }) => {
  const mount = scratch();
  function swap(name) {
    edit(join(mount, `..${name}`), { a: { name } });
    symlinkSync(`..${name}`, join(mount, "..new"));
    renameSync(join(mount, "..new"), join(mount, link));
  }
  swap("v1");
  if (link === "..data") symlinkSync("..data/ops", join(mount, "ops"));
  const site = await deploy({ services, spaces: join(mount, given) });
  for (const [old, next] of [
    ["v1", "v2"],
    ["v2", "v3"],
  ]) {
    swap(next);
    rmSync(join(mount, `..${old}`), { recursive: true });
    await published(site, [next]);
  }
  expect(await versionsOf(site)).toHaveLength(3);
});

test("a folder that goes and is slowly written again unpublishes nothing", async () => {
  const site = await deploy({ services, agents: { a: {}, b: {}, c: {} } });
  for (const step of [
    () => rmSync(site.spaces, { recursive: true }),
    () => mkdirSync(join(site.spaces, "ops/agent"), { recursive: true }),
    () => edit(site.spaces, { a: {}, b: {} }),
  ]) {
    step();
    await sleep(SETTLED_MS);
  }
  edit(site.spaces, { c: { name: "C2" } });
  await published(site, ["a", "b", "C2"]);
  expect(await versionsOf(site)).toHaveLength(2);
});

test("invalid files keep their last good versions, across a restart, but a grant can still be dropped", async () => {
  const lead = { canInvokeAgents: ["b"], tools: ["ping"] };
  const tools = { ping: { command: "echo pong", effect: "read" } };
  const site = await deploy({ services, agents: { a: lead, b: {} }, tools });
  const [before] = await agentsOf(site);
  writeFiles(site.spaces, { "ops/agent/b.md": INVALID, "ops/agent/tools/ping.md": INVALID });
  edit(site.spaces, { a: { ...lead, name: "A2" } });
  await published(site, ["A2", "b"]);
  await site.restart("registry");
  const [after, b] = await agentsOf(site);
  expect([after.canInvokeAgents, after.tools.toSorted(), b.id]).toEqual([
    ["ops/b"],
    before.tools.toSorted(),
    "b",
  ]);
  expect(site.logs("registry")).toContainEqual(expect.objectContaining({ source: "ops/agent/b.md" }));

  edit(site.spaces, { a: { name: "A3", tools: ["read"] } });
  await published(site, ["A3", "b"]);
  expect((await agentsOf(site))[0]).toMatchObject({ canInvokeAgents: [], tools: ["read", "read_output"] });
});

test.each([
  { what: "emptied", text: "" },
  { what: "cut off in its front matter", text: "---\nid: a\nname: half" },
])("a file that is $what leaves its agent as it was", async ({ text }) => {
  const site = await deploy({ services, agents: { a: { name: "A", mode: "propose" } } });
  writeFiles(site.spaces, { "ops/agent/a.md": text });
  edit(site.spaces, { b: {} });
  await until(async () => (await agentsOf(site)).length === 2);
  expect((await agentsOf(site)).map(({ name }) => name)).toContain("A");
});

test("replicas make one version of a change, and one with old files does not undo it", async () => {
  const site = await deploy({ services, agents: { a: {} } });
  await site.serve("registry");
  const lagging = edit(scratch(), { a: {} });
  const setup = ["--workspace", site.workspace, "--model", "ollama/scripted", "--base-url", site.model.url];
  const replica = start(["serve", "registry", "--data", site.data.path, "--spaces", lagging, ...setup], {
    cwd: site.home,
    env: { NATS_URL: site.nats.url("registry") },
  });
  await until(() => replica.stderr.includes('"ready"'));

  edit(site.spaces, { a: { name: "A2" } });
  await published(site, ["A2"]);
  utimesSync(join(lagging, "ops/agent/a.md"), new Date(), new Date());
  await sleep(SETTLED_MS);
  edit(lagging, { a: { name: "A2" } });
  await until(() => replica.stderr.split('"published"').length === 3);
  expect(await versionsOf(site)).toHaveLength(2);
});

test("a run in flight keeps the definitions that it began with", async () => {
  const reply = held(calls(invoke("b")));
  const site = await deploy({ agents: { a: { canInvokeAgents: ["b"] }, b: {} }, parts: { a: [reply] } });
  await site.publish(dispatch("a", "pinned"));
  await reply.reached;
  edit(site.spaces, { b: { name: "B2" } });
  await published(site, ["a", "B2"]);
  reply.release();
  expect((await site.finished("pinned")).children).toMatchObject([{ status: "completed" }]);
  await site.http("POST", "/v1/runs?wait=true", dispatch("b", "fresh"));
  const names = site.model.requests.map(({ system }) => /^Agent: (.+)$/m.exec(system)[1]);
  expect(names).toEqual(["a", "b", "a", "B2"]);
});

test("a space's supporting files are stored, signed, at their digest", async () => {
  const skill = {
    "ops/agent/skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Reads PDFs\n---\nRead it.\n",
  };
  const site = await deploy({ services, spaces: scratch({ ...space({ agents: { a: {} } }), ...skill }) });
  const { definitions, store, keys } = await site.as("tool-runner");
  const { bundle } = await definitions.agent(await definitions.current(), "ops/a");
  const { value } = await store.last(addresses.definition(bundle), SignedSchema);
  expect(keys.open("registry", BundleSchema, value).files).toMatchObject([{ path: "skills/pdf/SKILL.md" }]);
});

test("versions and agents are compared by the start of their digests", async () => {
  const site = await deploy({ services, agents: { a: { tools: ["read"] } } });
  const text = "---\nid: a\nname: A2\ntools: [grep]\nblockedTools: [bash]\n---\nDo it \u001b[2Jwell.\n";
  writeFiles(site.spaces, { "ops/agent/a.md": text });
  await published(site, ["A2"]);
  const env = { WATCHBILL_URL: site.live("gateway")[0].url, WATCHBILL_TOKEN: site.data.secret("token") };
  const agents = (...args) => watchbill(["agents", ...args], { cwd: site.home, env });
  const [to, from] = (await agents("versions", "--json")).json.versions;
  expect((await agents("versions")).stdout).toContain("changed ops/a");
  expect((await agents("--json")).json.agents).toEqual(await agentsOf(site));

  const { stdout } = await agents("diff", from.digest.slice(0, 8), to.digest);
  for (const part of [
    "-Do the task.\n+Do it \\u001b[2Jwell.",
    "+  - bash",
    "@@ tool grep @@\n+",
    "@@ tool read @@\n-",
  ])
    expect(stdout).toContain(part);
  expect((await agents("diff", to.changes[0].from, to.changes[0].to)).stdout).toBe(stdout);
  for (const [digest, status] of [
    ["xyz", 400],
    ["0".repeat(20), 404],
    [to.changes[0].to, 400],
  ])
    expect((await site.http("GET", `/v1/versions/${from.digest}/diff/${digest}`)).status).toBe(status);
});

test("new restrictions bind an agent that is kept, and a tool that is kept", async () => {
  const agents = { broken: {}, off: { tools: ["wipe"] }, reads: { tools: ["wipe"] } };
  const site = await deploy({ services, agents, tools: { wipe: { command: "true" } } });
  const limits =
    "blockedTools: [bash]\nmode: propose\nhooks: [{ check: confirmUser }]\nbudget: { maxTokens: 5 }\n";
  writeFiles(site.spaces, {
    "ops/agent/broken.md": INVALID,
    "ops/agent/tools/wipe.md": INVALID,
    "ops/space.yaml": limits,
  });
  edit(site.spaces, {
    off: { name: "Off", tools: [{ id: "wipe", enabled: false }] },
    reads: { name: "Reads", tools: [{ id: "wipe", restricted: true }] },
  });
  await published(site, ["Off", "Reads", "broken"]);
  const before = await agentsOf(site);
  await site.restart("registry");

  expect(before.slice(0, 2).map(({ tools }) => tools)).toEqual([[], []]);
  expect(await agentsOf(site)).toEqual(before);
  const { definitions } = await site.as("hook-gate");
  const kept = await definitions.agent(await definitions.current(), "ops/broken");
  expect(kept).toMatchObject({
    blockedTools: ["bash"],
    mode: Mode.PROPOSE,
    hooks: [{}],
    budget: { maxTokens: 5 },
  });
});

test("a follow-up is bound by its agent as it is now, and cannot revive one that was deleted", async () => {
  const site = await deploy({ agents: { a: {}, b: {} } });
  await site.result("a", "first");
  edit(site.spaces, { a: { name: "A2", budget: { maxTokens: 5 } } });
  await published(site, ["A2", "b"]);
  expect((await site.result("a", "second", { followUp: "first" })).error.code).toBe("BUDGET_EXCEEDED");

  rmSync(join(site.spaces, "ops/agent/a.md"));
  await published(site, ["b"]);
  expect((await site.result("a", "third", { followUp: "first" })).error.code).toBe("AGENT_NOT_FOUND");
});
