import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@nats-io/transport-node";
import { connectionOptions } from "@watchbill/platform";
import { expect, test } from "vitest";
import { BIN, launch, processesWith, start, until, watchbill } from "./support/command.ts";
import { dispatch } from "./support/deployment.ts";
import { linesOf, scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, held, plays, startModel } from "./support/model.ts";

/** A user's folder, with their own space in ./spaces and their files in ./work. */
async function project(replies = []) {
  const cwd = scratch({ "work/notes": "disk is full" });
  writeFiles(join(cwd, "spaces"), space({ agents: { solo: {} } }));
  const model = await startModel(Array.isArray(replies) ? plays({ solo: replies }) : replies);
  const setup = ["--workspace", "work", "--model", "openai-compatible/local", "--base-url", model.url];
  const cli = (...args) => watchbill(args, { cwd });
  async function up(...more) {
    const running = start(["up", "--port", "0", "--json", ...setup, ...more], { cwd });
    await until(() => running.stdout.endsWith("\n"));
    return Object.assign(running, JSON.parse(running.stdout));
  }
  return { cwd, model, cli, up, run: ["run", "solo", "Why?", ...setup] };
}

const fix = calls(call("bash", { command: "echo fixed >> ledger" }));

test("run answers from the user's own space and folder, and leaves nothing running", async () => {
  const { cwd, cli, run } = await project([calls(call("read", { path: "notes" }))]);
  const { code, json } = await cli(...run, "--json");

  expect(code).toBe(0);
  expect(json).toMatchObject({
    agentID: "solo",
    status: "completed",
    text: "disk is full",
    turns: 2,
    actions: [],
    children: [],
  });
  expect(processesWith(cwd)).toEqual([]);
  expect((await cli("runs", "--json")).json).toEqual({ runs: [json] });
  expect((await cli("runs", "show", json.id)).stdout).toContain(json.traceId);
});

test("with nobody to ask, run exits 3, and a later approval carries it on in the same workspace", async () => {
  const { cwd, cli, run } = await project([fix]);
  const { code, json, stderr } = await cli(...run, "--json");
  const [{ id }] = json.approvals;
  expect([code, json.status]).toEqual([3, "waiting"]);
  expect(stderr).toContain(`watchbill approvals approve ${id}`);
  expect((await cli("approvals")).stdout).toContain("echo fixed >> ledger");

  writeFiles(cwd, { "elsewhere/file": "" });
  await cli(...run.with(run.indexOf("work"), "elsewhere"), "--mode", "propose");
  expect(await cli("approvals", "approve", id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("completed"),
  });
  expect([linesOf(cwd, "work/ledger"), linesOf(cwd, "elsewhere/ledger")]).toEqual([["fixed"], []]);
});

test.each([
  { keys: ["y\r"], ledger: ["fixed"], code: 0, shows: "attempted" },
  { keys: ["n\r", "Not today\r"], ledger: [], code: 0, shows: "Denied by admin: Not today" },
  { keys: ["\u0003"], ledger: [], code: 1, shows: "CANCELLED" },
])("at a terminal, run draws the tree and asks: $shows", async ({ keys, ledger, code, shows }) => {
  const hidden = calls(call("bash", { command: "echo fixed >> ledger # \u001b[2K\rls" }));
  const { cwd, run } = await project([hidden]);
  const line = [process.execPath, BIN, ...run].map((word) => `'${word}'`).join(" ");
  const terminal = launch("script", ["-qec", `stty cols 100; exec ${line}`, "/dev/null"], {
    cwd,
    env: { NO_COLOR: "1", SHELL: "/bin/sh" },
  });
  for (const [at, key] of keys.entries()) {
    await until(() => terminal.stdout.includes(["Approve? [y/n]", "Reason for the agent"][at]));
    terminal.child.stdin.write(key);
  }

  expect(await terminal.exited).toBe(code);
  expect(terminal.stdout).toContain(shows);
  expect(terminal.stdout).toContain("# \\u001b[2K\\u000dls");
  expect(linesOf(cwd, "work/ledger")).toEqual(ledger);
});

test("up serves NATS and HTTP on loopback behind generated credentials, and other commands join it", async () => {
  const { cwd, cli, up } = await project();
  const { httpUrl, natsUrl, token, child, exited } = await up("--data", "data");

  const options = connectionOptions(natsUrl);
  await expect(connect({ servers: options.servers })).rejects.toThrow(/Authorization/);
  const nats = await connect(options);
  expect(nats.info.host).toBe("127.0.0.1");
  expect(
    (await nats.request("watchbill.run", JSON.stringify(dispatch("solo")), { timeout: 10_000 })).json().text,
  ).toBe("Done.");
  await nats.close();
  expect(JSON.parse(readFileSync(join(cwd, "data/nats.conf"), "utf8")).jetstream.sync_interval).toBe(
    "always",
  );

  expect((await cli("run", "solo", "Again?", "--data", "data")).code).toBe(0);
  expect((await cli("up", "--data", "data", "--json")).json.httpUrl).toBe(httpUrl);
  const remote = await watchbill(["runs", "--json"], {
    cwd,
    env: { WATCHBILL_URL: httpUrl, WATCHBILL_TOKEN: token },
  });
  expect(remote.json.runs).toHaveLength(2);
  for (const other of [
    ["--workspace", "spaces"],
    ["--mode", "auto"],
  ]) {
    expect(await cli("run", "solo", "Go", "--data", "data", ...other)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(other[0]),
    });
  }

  child.kill("SIGTERM");
  expect(await exited).toBe(0);
  expect(processesWith(cwd)).toEqual([]);
});

test("SIGKILL leaves neither server nor command behind, and a command that had joined carries its run on", async () => {
  const linger = `sleep 88${process.pid}`;
  const { cwd, cli, up } = await project([calls(call("bash", { command: `touch begun; ${linger}` }))]);
  writeFiles(cwd, { "watchbill.yaml": "mode: auto\noperator: { leaseSeconds: 1 }\n" });
  const { child } = await up();
  const servers = processesWith(join(cwd, ".local"));
  const joined = cli("run", "solo", "Go", "--json", "--workspace", "work");
  await until(() => processesWith(linger).length > 0);

  child.kill("SIGKILL");
  await until(
    () => !processesWith(cwd).some((pid) => servers.includes(pid)) && processesWith(linger).length === 0,
  );
  expect((await joined).json).toMatchObject({ status: "completed", actions: [{ state: "uncertain" }] });
  expect(servers).not.toEqual([]);
  expect(processesWith(cwd)).toEqual([]);
});

test("a run that ends lets the command of one that joined it finish", async () => {
  const brief = held({ text: "Brief." });
  const slow = calls(
    call("bash", {
      command: "echo start >> ledger; until [ -e over ]; do sleep 0.05; done; echo end >> ledger",
    }),
  );
  const { cwd, cli, run } = await project((conversation) =>
    conversation.prompt === "Why?" ? brief() : plays({ solo: [slow] })(conversation),
  );
  const owner = start([...run, "--mode", "auto"], { cwd });
  await brief.reached;
  const joined = cli(...run.with(2, "Migrate."), "--mode", "auto", "--json");
  await until(() => linesOf(cwd, "work/ledger").length > 0);
  brief.release();
  await until(() => owner.stderr.includes("Waiting for commands"));
  writeFiles(cwd, { "work/over": "" });

  expect((await joined).json.actions).toMatchObject([{ state: "attempted" }]);
  expect([await owner.exited, linesOf(cwd, "work/ledger")]).toEqual([0, ["start", "end"]]);
});

test("the same command with the same id is the same run, whether or not it joins an instance", async () => {
  const { cli, run, up, model } = await project();
  const first = await cli(...run, "--id", "again", "--json");
  await up();

  expect(await cli(...run, "--id", "again", "--json")).toMatchObject({ code: 0, json: first.json });
  expect(model.requests).toHaveLength(1);
});

test("commands that start together on one folder share one server", async () => {
  const reply = held({ text: "Together." });
  const { cwd, cli, run, model } = await project(reply);
  const runs = Promise.all([1, 2, 3].map(() => cli(...run, "--json")));
  await until(() => model.requests.length === 3);
  const servers = processesWith(cwd).filter(
    (pid) => readFileSync(`/proc/${pid}/comm`, "utf8") === "nats-server\n",
  );
  expect(servers).toHaveLength(1);
  reply.release();

  expect((await runs).map(({ json }) => json.text)).toEqual(["Together.", "Together.", "Together."]);
});

test("an agent whose workspace holds the data folder cannot read its secrets", async () => {
  const looks = calls(
    call("read", { path: "data/token" }),
    call("bash", { command: "cat data/token; grep -r . data" }),
    call("grep", { pattern: "^[0-9a-f]{64}$" }),
  );
  const { cwd, cli, run, model } = await project([looks]);
  expect((await cli(...run, "--data", "work/data")).code).toBe(0);

  expect(model.requests[1].results).toHaveLength(3);
  expect(JSON.stringify(model.requests)).not.toContain(linesOf(cwd, "work/data/token")[0]);
});

test.each([
  { args: ["run", "nobody", "Go"], code: 1, says: /AGENT_NOT_FOUND.*ops\/solo/ },
  { args: ["run", "solo", "Go"], code: 1, says: /ANTHROPIC_API_KEY/ },
  { args: ["run", "solo"], code: 2, says: /missing required argument 'prompt'/ },
  { args: ["run", "solo", " "], code: 2, says: /must not be blank/ },
  { args: ["run", "solo", "Go", "--mode", "yolo"], code: 2, says: /propose, approve, auto/ },
  {
    args: ["run", "solo", "Go", "--workspace", "missing"],
    code: 2,
    says: /--workspace missing is not a folder/,
  },
  { args: ["run", "solo", "Go"], config: "mode: aprove", code: 2, says: /watchbill\.yaml: mode:/ },
  {
    args: ["run", "solo", "Go", "--mode", "auto"],
    config: "mode: propose",
    code: 2,
    says: /can only narrow/,
  },
  { args: ["serve", "operator"], code: 2, says: /NATS_URL/ },
  { args: ["approvals", "approve", "nothing~1-0"], code: 1, says: /no approval/ },
])("$args exits $code and says why", async ({ args, config = "", code, says }) => {
  const { cwd, cli } = await project();
  writeFiles(cwd, { "watchbill.yaml": config });
  const result = await cli(...args);

  expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringMatching(says)]);
  expect(processesWith(cwd)).toEqual([]);
});
