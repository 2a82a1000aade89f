import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Client } from "watchbill";
import { launch, until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf } from "./support/folders.ts";
import { call, calls, held, invoke } from "./support/model.ts";

const tools = {
  "rotate-logs": { effect: "irreversible", command: "echo rotated >> ledger" },
  wipe: { effect: "irreversible", command: "echo wiped >> ledger" },
};

async function connected(options) {
  const system = await deploy({ tools, ...options });
  const [url, token] = [system.live("gateway")[0].url, system.data.secret("token")];
  async function example(name) {
    const env = { WATCHBILL_URL: url, WATCHBILL_TOKEN: token, JITI_FS_CACHE: "false" };
    const args = [resolve("node_modules/.bin/jiti"), resolve(`examples/client/${name}.ts`)];
    const running = launch(process.execPath, args, { cwd: system.home, env });
    expect([await running.exited, running.stderr]).toEqual([0, ""]);
    return running.stdout.trim().split("\n");
  }
  return { ...system, url, token, example, client: new Client({ url, token }) };
}

/** A way to the gateway that can be cut and mended. */
async function cable(url) {
  const sockets = new Set();
  const line = { up: true, refused: 0 };
  const server = createServer((near) => {
    if (!line.up) {
      line.refused++;
      near.destroy();
      return;
    }
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  function cut() {
    line.up = false;
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    cut();
    server.close();
  });
  return Object.assign(line, { cut, url: `http://127.0.0.1:${server.address().port}` });
}

const quoted = readdirSync("docs")
  .filter((page) => page.endsWith(".md"))
  .flatMap((page) =>
    [
      ...readFileSync(`docs/${page}`, "utf8").matchAll(
        /^<!-- (examples\/\S+) -->\n(?:(`{3,}).*\n([\s\S]*?)^\2$)?/gm,
      ),
    ].map(([, file, , block]) => ({ page, file, block })),
  );

test.each(quoted)("docs/$page shows $file as it is", ({ file, block }) => {
  expect(block).toBe(readFileSync(file, "utf8"));
});

test("the example that executes a task, follows it up and streams the answer", async () => {
  const parts = {
    responder: [{ text: "The cache is cold." }, ({ userTexts }) => ({ text: userTexts.join(" ") })],
  };
  const { example } = await connected({ agents: { responder: {} }, parts });
  expect(await example("execute")).toEqual([
    "completed The cache is cold.",
    "responder: Why is checkout slow? Since when?",
  ]);
});

test("the example that settles approvals and questions from a session", async () => {
  const { example, workspace } = await connected({
    agents: { responder: { tools: ["ask_user", "rotate-logs", "wipe"] } },
    parts: {
      responder: [
        { reasoning: "Ask first.", ...calls(call("ask_user", { question: "Where?" })) },
        calls(call("rotate-logs"), call("wipe")),
        ({ results }) => ({ text: results[0].text }),
      ],
    },
  });
  expect(await example("session")).toEqual([
    "Ask first.",
    "ask_user completed",
    "rotate-logs attempted",
    "wipe denied",
    expect.stringContaining("Only on staging."),
  ]);
  expect(linesOf(workspace, "ledger")).toEqual(["rotated"]);
});

test("the example that spawns a child, which has only its own prompt and tools, in a follow-up too", async () => {
  const { example, client, model, workspace } = await connected({
    settings: { mode: "auto" },
    agents: { responder: { canSpawn: true, tools: ["read", "write"] } },
    files: { "checkout.log": "pool exhausted" },
    script: ({ turn, results }) =>
      turn === 1
        ? calls(call("read", { path: "checkout.log" }), call("write", { path: "ledger", content: "x" }))
        : { text: results[0].text },
  });
  expect(await example("spawn")).toEqual(["pool exhausted"]);
  const [{ id }] = (await client.runs()).runs;
  expect(await client.result((await client.followUp(id, "More?")).id)).toMatchObject({ status: "completed" });

  expect(model.requests.map(({ tools }) => tools)).toEqual([["read"], ["read"], ["read"]]);
  expect(model.requests[2].system).toContain("You read logs");
  expect(model.requests[2].system).not.toContain("Do the task.");
  expect(linesOf(workspace, "ledger")).toEqual([]);
});

test("a spawn is held to the agent's grants and limits", async () => {
  const { client, model } = await connected({
    agents: {
      lead: { canSpawn: true, tools: ["read"], canInvokeAgents: ["solo"] },
      solo: { tools: ["read"] },
    },
    script: ({ turn, results, tools }) =>
      turn === 1 && tools.includes("invoke_agent")
        ? calls(invoke("solo"))
        : { text: results[0]?.text ?? "Done." },
  });
  const spawn = { name: "Aide", systemPrompt: "Help." };
  for (const [more, says] of [
    [{ agentID: "solo" }, "canSpawn"],
    [{ spawn: { ...spawn, tools: ["read", "bash"] } }, 'no tool "bash"'],
    [{ spawn: { ...spawn, tool: ["read"] } }, "tool"],
    [{ spawn: { ...spawn, systemPrompt: " " } }, "blank"],
    [{ followUp: "earlier" }, "cannot be combined"],
    [{ budget: { maxDepth: 0 } }, "maxDepth"],
    [{ budget: { maxRuns: 1 } }, "maxRuns"],
    [{ budget: { maxChildren: 0 } }, "maxChildren"],
  ]) {
    await expect(client.dispatch(dispatch("lead", "refused", { spawn, ...more }))).rejects.toMatchObject({
      code: "INVALID_REQUEST",
      message: expect.stringContaining(says),
    });
  }
  expect(model.requests).toEqual([]);

  const child = client.agent("lead").spawn(spawn);
  expect((await child.execute("Go.", { budget: { maxDepth: 1 } })).text).toContain("maxDepth");
  await client
    .agent("lead")
    .spawn({ ...spawn, tools: [] })
    .execute("Go.");
  expect(model.requests.at(-1).tools).toEqual([]);
  expect((await child.execute("Go.", { budget: { maxRuns: 2 } })).text).toContain("maxRuns");
  expect((await child.execute("Go.", { budget: { maxDepth: 2, maxRuns: 3 } })).children).toHaveLength(1);
  expect(model.requests[0].tools.toSorted()).toEqual(["invoke_agent", "read", "read_output"]);
});

test("a session shows a child's pending approval, and the result is the API's own JSON", async () => {
  const { client, get } = await connected({
    agents: { lead: { canInvokeAgents: ["disk"] }, disk: { tools: ["wipe"] } },
    parts: { lead: [calls(invoke("disk"))], disk: [calls(call("wipe"))] },
  });
  const session = await client.agent("lead").start("Go.");
  await until(() => session.approvals.length > 0);
  expect(session.toolCalls).toMatchObject([
    { agentID: "lead", arguments: { agent: "disk" }, state: "running" },
    { agentID: "disk", tool: "wipe", state: "waiting" },
  ]);

  await client.cancel(session.id);
  expect(await session.result).toStrictEqual({ ...(await get(session.id)), status: "cancelled" });
  expect(session.approvals).toEqual([]);
  expect(session.toolCalls.filter(({ result }) => result === undefined)).toEqual([]);
});

test("a stream resumes after a broken connection, and gives each stored event once", async () => {
  const first = held(calls(call("read", { path: "notes" })));
  const { url, token, client, finished } = await connected({
    parts: { solo: [first] },
    files: { notes: "full" },
  });
  const line = await cable(url);
  const { id } = await client.dispatch(dispatch("solo"));
  const session = new Client({ url: line.url, token }).session(id);
  const hasty = new Client({ url: line.url, token }).session(id, { patienceMs: 0 });
  const [heard, hastyHeard] = [[], []];
  session.subscribe((event) => event.cursor && heard.push(event));
  hasty.subscribe((event) => hastyHeard.push(event));
  await Promise.all([first.reached, until(() => heard.length > 0 && hastyHeard.length > 0)]);

  line.cut();
  await client.steer(id, "Be brief.");
  first.release();
  await finished(id);
  await expect(hasty.result).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await until(() => line.refused > 2);
  line.up = true;

  expect(await session.result).toMatchObject({ status: "completed", text: "full" });
  const stored = [];
  for await (const event of client.events(id)) stored.push(event);
  expect(heard).toEqual(stored);
  expect(heard.map(({ type }) => type)).toContain("steered");
  expect(await client.events(id, { after: stored.at(-1).cursor }).next()).toEqual({ done: true });
});

test("a signal stops the waiting and not the run, and refusals are not retried", async () => {
  const reply = held({ text: "Done." });
  const { client, url } = await connected({ parts: { solo: [reply] } });
  const stop = new AbortController();
  const waiting = client.agent("solo").execute("Go.", { id: "one", signal: stop.signal });
  await reply.reached;
  stop.abort(new Error("Enough"));
  await expect(waiting).rejects.toThrow("Enough");
  reply.release();
  expect((await client.result("one")).status).toBe("completed");

  await expect(client.result("none")).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(new Client({ url, token: "wrong" }).result("one")).rejects.toMatchObject({
    code: "UNAUTHENTICATED",
  });
  const line = await cable(url);
  line.cut();
  await expect(new Client({ url: line.url, token: "any" }).result("one")).rejects.toThrow(
    "No gateway answers",
  );
});
