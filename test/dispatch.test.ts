import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { SERVICES } from "@watchbill/protocol";
import { expect, onTestFinished, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { space, writeFiles } from "./support/folders.ts";
import { call, calls, held, invoke } from "./support/model.ts";

const says = (content) => ({ messages: [{ role: "user", content }] });
const nested = (levels) => (levels === 0 ? 1 : { in: nested(levels - 1) });

test("bad dispatches are answered, kept for inspection, and block nothing", async () => {
  const system = await deploy({ settings: { operator: { slots: 1 } } });
  const bad = [
    [dispatch("nobody", "unknown"), "AGENT_NOT_FOUND", /"nobody".*ops\/solo/],
    [dispatch("solo", "empty", { messages: [] }), "INVALID_REQUEST", /^messages:/],
    [dispatch("solo", "image", says([{ type: "image" }])), "INVALID_REQUEST", /^messages\[0\]\.content\[0\]/],
    [dispatch(undefined, "nameless"), "INVALID_REQUEST", /^agentID:/],
    [dispatch("solo", "typo", { budgett: {} }), "INVALID_REQUEST", /budgett/],
    [dispatch("solo", "deep", { context: nested(25) }), "INVALID_REQUEST", /^context:/],
    [dispatch("solo", "large", says("x".repeat(2 ** 20))), "INVALID_REQUEST", /^messages:.*limit is 1048576/],
  ];
  const anonymous = ["{not json", "", "null", dispatch("solo", "a.b.>")];
  for (const body of [...bad.map(([one]) => one), ...anonymous, dispatch("solo", "good")])
    await system.publish(body);

  expect((await system.finished("good")).status).toBe("completed");
  for (const [body, code, message] of bad) {
    const error = { code, message: expect.stringMatching(message) };
    expect(system.heard.result.filter(({ id }) => id === body.id)).toMatchObject([
      { status: "failed", error },
    ]);
    const again = { ...body, id: `${body.id}-again` };
    expect((await system.caller.request("watchbill.run", JSON.stringify(again))).json()).toMatchObject({
      status: "failed",
      error,
    });
    expect(await system.http("POST", "/v1/runs", again)).toMatchObject({
      status: code === "AGENT_NOT_FOUND" ? 404 : 400,
      body: { error },
    });
  }
  const { rejections } = (await system.http("GET", "/v1/rejections")).body;
  expect(rejections).toHaveLength(bad.length * 3 + anonymous.length);
  expect(rejections.find(({ body }) => body === "{not json").error.message).toMatch(/^body: not JSON/);
  expect(system.model.requests).toHaveLength(1);
});

test("a dispatch is kept while every service is down", async () => {
  const system = await deploy();
  await Promise.all(SERVICES.map((name) => system.kill(name)));
  expect(await system.publish(dispatch("solo"))).toMatchObject({ seq: 1 });

  await system.serve("operator");
  await until(() => system.heard.result.length > 0);
  expect(system.heard.result).toMatchObject([
    { id: expect.stringMatching(/^run-/), status: "completed", text: "Done." },
  ]);
});

test("one id is one run, however and however often it is sent", async () => {
  const reply = held({ text: "Once." });
  const system = await deploy({ script: reply });
  await system.serve("operator");
  const body = dispatch("solo", "same", { context: { a: 1, b: 2 } });
  const respelled = {
    ...dispatch("solo", "same", says([{ type: "text", text: "Go." }])),
    context: { b: 2, a: 1 },
  };
  const traced = { ...body, traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-01` };

  const answers = Promise.all([
    system.caller
      .request("watchbill.run", JSON.stringify(respelled), { timeout: 20_000 })
      .then((message) => message.json()),
    system.http("POST", "/v1/runs?wait=true", traced).then(({ body }) => body),
  ]);
  await Promise.all([body, respelled, traced].map((one) => system.publish(one)));
  await reply.reached;
  reply.release();

  const run = await system.finished("same");
  expect(await answers).toEqual([run, run]);
  expect(system.model.requests).toHaveLength(1);
  expect(system.heard.rejected).toEqual([]);

  system.heard.result.length = 0;
  await system.publish(body);
  expect(await until(() => system.heard.result[0])).toEqual(run);
});

test("the largest and the deepest dispatch reach the model whole, across a restart", async () => {
  const content = "é".repeat(500_000);
  const parts = { solo: [calls(call("write", { path: "a", content: "b" }))] };
  const system = await deploy({ parts });
  await system.http("POST", "/v1/runs", dispatch("solo", "big", { ...says(content), context: nested(24) }));
  const { approvals } = await system.waiting("big");
  await system.restart("operator");
  await system.approve(approvals[0].id);

  expect((await system.finished("big")).status).toBe("completed");
  expect(system.model.requests.map(({ prompt }) => prompt === content)).toEqual([true, true]);
});

test("a bare name that two spaces have is refused with both, and a full name works", async () => {
  const system = await deploy();
  writeFiles(system.spaces, { "dev/agent/solo.md": space({ agents: { solo: {} } })["ops/agent/solo.md"] });
  await system.restart("registry");

  expect((await system.http("POST", "/v1/runs", dispatch("solo"))).body.error.message).toContain(
    "dev/solo, ops/solo",
  );
  expect((await system.http("POST", "/v1/runs?wait=true", dispatch("dev/solo"))).body).toMatchObject({
    space: "dev",
    status: "completed",
  });
});

test("a finished tree is removed whole once it is old, and a waiting one is not", async () => {
  const system = await deploy({
    settings: { storage: { retentionDays: 1 / 86_400 } },
    ownWorkspace: true,
    agents: { lead: { canInvokeAgents: ["child"] }, child: {}, solo: {} },
    parts: {
      lead: [calls(invoke("child"))],
      child: [calls(call("listdir", { path: "." }))],
      solo: [calls(call("write", { path: "a", content: "b" }))],
    },
  });
  await system.publish(dispatch("solo", "waits"));
  await system.waiting("waits");
  const { body } = await system.http("POST", "/v1/runs?wait=true", dispatch("lead", "old"));

  const folders = () => readdirSync(system.data.file("workspaces")).map((name) => name.split(".")[0]);
  expect(folders()).toEqual(["old", "waits"]);
  await until(() => folders().join() === "waits");
  await until(async () => (await system.get("old")).error?.code === "NOT_FOUND");
  expect((await system.get(body.children[0].id)).error.code).toBe("NOT_FOUND");
  expect((await system.http("GET", "/v1/runs")).body.runs).toMatchObject([
    { id: "waits", status: "waiting" },
  ]);
});

test("a result is published again if the connection breaks under it", async () => {
  const system = await deploy({ services: ["registry"] });
  const url = new URL(system.nats.url("operator"));
  const serverPort = Number(url.port);
  let broken = 0;
  const proxy = createServer((operator) => {
    const server = connect(serverPort, "127.0.0.1");
    server.pipe(operator);
    for (const socket of [operator, server])
      socket.on("error", () => {}).on("close", () => operator.destroy() && server.destroy());
    operator.on("data", (bytes) =>
      bytes.includes("PUB watchbill.result.") && broken++ === 0 ? server.destroy() : server.write(bytes),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  url.port = proxy.address().port;
  await system.serve("operator", url.href);
  await system.publish(dispatch("solo", "cut"));

  expect(await until(() => system.heard.result[0])).toMatchObject({ id: "cut", status: "completed" });
  expect(broken).toBeGreaterThan(1);
});
