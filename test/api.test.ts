import { once } from "node:events";
import { request } from "node:http";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls, invoke } from "./support/model.ts";

test("every route but health needs the token", async () => {
  const system = await deploy({ services: ["gateway"] });
  const routes = [
    "GET agents",
    "GET runs",
    "POST runs",
    "GET runs/a",
    "GET runs/a/events",
    "POST runs/a/steer",
    "POST runs/a/cancel",
  ];
  for (const route of [
    ...routes,
    "GET approvals",
    "POST approvals/a/approve",
    "POST approvals/a/deny",
    "GET rejections",
  ]) {
    const [method, path] = route.split(" ");
    for (const authorization of ["", "Bearer wrong"]) {
      const answer = await system.http(method, `/v1/${path}`, undefined, { headers: { authorization } });
      expect(answer).toMatchObject({ status: 401, body: { error: { code: "UNAUTHENTICATED" } } });
    }
  }
  expect((await fetch(`${system.live("gateway")[0].url}/healthz`)).status).toBe(200);
});

test("an id is never read as a subject, and bad requests name their cause", async () => {
  const system = await deploy();
  await system.http("POST", "/v1/runs?wait=true", dispatch("solo", "real"));
  const cases = [
    ["GET", "/v1/runs/*", undefined, 404, /no run "\*"/],
    ["GET", "/v1/runs/%3E/events", undefined, 404, /no run/],
    ["GET", "/v1/runs/%zz", undefined, 400, /url/],
    ["POST", "/v1/approvals/*/approve", undefined, 404, /no approval/],
    ["POST", "/v1/approvals/real~1-0/approve", undefined, 404, /no approval/],
    ["POST", "/v1/runs/real/steer", { txt: "x" }, 400, /^body: .*"txt"/],
    ["POST", "/v1/runs/real/steer", {}, 400, /^text:/],
    ["POST", "/v1/runs/real/steer", [], 400, /^body:/],
    ["POST", "/v1/approvals/a/deny", { approve: true }, 400, /^body: .*"approve"/],
    ["POST", "/v1/freezes", { scope: "x".repeat(257) }, 400, /^scope:/],
    ["POST", "/v1/freezes", { frozen: "no" }, 400, /^frozen:/],
    ["POST", "/v1/runs?wiat=true", dispatch("solo"), 400, /^query: .*"wiat".*wait/],
    ["GET", "/v1/runs?staus=failed", undefined, 400, /^query: .*"staus".*status/],
    ["GET", "/v1/runs?agent=a&agent=b", undefined, 400, /^agent:/],
    ["GET", "/v1/runs?limit=0", undefined, 400, /^limit:/],
    ["GET", "/v1/runs?limit=99999999999", undefined, 400, /^limit:/],
    ["POST", "/v1/runs/real/steer", "{", 400, /^body:/],
    ["GET", "/v1/runs?limit=many", undefined, 400, /^limit:/],
    ["GET", "/v1/runs/real/events?after=x", undefined, 400, /^after:/],
    ["GET", "/v2", undefined, 404, /no route/],
  ];
  for (const [method, path, body, status, message] of cases) {
    expect(await system.http(method, path, body)).toMatchObject({
      status,
      body: { error: { message: expect.stringMatching(message) } },
    });
  }
});

test("runs are accepted with no operator, and are listed newest first, a page at a time", async () => {
  const system = await deploy({ services: ["registry", "gateway"] });
  const ids = ["a", "b", "c".repeat(128)];
  for (const id of ids)
    expect(await system.http("POST", "/v1/runs", dispatch("solo", id))).toMatchObject({
      status: 202,
      body: { id, status: "queued" },
    });
  await system.http("POST", "/v1/runs/b/cancel");
  await system.serve("operator");
  await Promise.all(ids.map(system.finished));

  const first = (await system.http("GET", "/v1/runs?limit=2")).body;
  expect(first.runs).toMatchObject([
    { id: ids[2], status: "completed" },
    { id: "b", status: "cancelled" },
  ]);
  expect((await system.http("GET", `/v1/runs?pageToken=${first.nextPageToken}`)).body).toEqual({
    runs: [await system.get("a")],
  });
  expect((await system.http("GET", "/v1/agents")).body.agents).toMatchObject([{ id: "solo", space: "ops" }]);
});

test("the event stream has what NATS had, and resumes after any event", async () => {
  const parts = {
    lead: [{ text: "Asking.", calls: [invoke("solo")] }],
    solo: [calls(call("read", { path: "a" }))],
  };
  const system = await deploy({
    agents: { lead: { canInvokeAgents: ["solo"] }, solo: {} },
    files: { a: "line\n\ndata: 2" },
    parts,
  });
  await system.http("POST", "/v1/runs?wait=true", dispatch("lead", "tree"));
  const stream = async (headers) => {
    const { text } = await system.http("GET", "/v1/runs/tree/events", undefined, { headers });
    return [...text.matchAll(/^id: (.+)\nevent: .+\ndata: (.+)$/gm)].map(([, id, data]) => ({
      id,
      event: JSON.parse(data),
    }));
  };

  const all = await stream();
  const ofChild = (events) =>
    events.filter(({ runId, type }) => runId === "tree~1-0" && type !== "text_delta");
  expect(ofChild(all.map(({ event }) => event))).toEqual(ofChild(system.heard.events));
  expect(
    ofChild(system.heard.events)
      .map(({ type }) => type)
      .join(" "),
  ).toBe("run_start turn_complete tool_start tool_end text turn_complete done");
  expect(all.at(-1).event).toMatchObject({ type: "done", runId: "tree", text: "line\n\ndata: 2" });
  for (const [at, { id }] of all.entries())
    expect(await stream({ "last-event-id": id })).toEqual(all.slice(at + 1));
});

test("what the gateway takes and sends is what its OpenAPI document says", async () => {
  const system = await deploy({ parts: { solo: [calls(call("bash", { command: "touch x" }))] } });
  const document = (await system.http("GET", "/v1/openapi.json")).body;
  // Closed, so that a field which the document lacks is noticed.
  for (const schema of Object.values(document.components.schemas)) schema.additionalProperties = false;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const problems = (schema, value) =>
    ajv.validate({ ...schema, components: document.components }, value) ? [] : ajv.errors;
  const schemaOf = ({ content }) => content["application/json"].schema;
  async function check(method, path, id, body) {
    const { requestBody, responses } = document.paths[path][method.toLowerCase()];
    if (body) expect(problems(schemaOf(requestBody), body), path).toEqual([]);
    const answer = await system.http(method, path.replaceAll(/\{\w+\}/g, id), body);
    const response = answer.status < 400 ? responses[answer.status] : document.components.responses.Refusal;
    const events = response.content["text/event-stream"]?.["x-data"];
    const values = events
      ? [...answer.text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data))
      : [answer.body];
    for (const value of values) expect(problems(events ?? schemaOf(response), value), path).toEqual([]);
  }

  await check("POST", "/v1/runs", "", dispatch("solo", "one", { mode: "approve", labels: { a: "b" } }));
  await check("POST", "/v1/runs", "", dispatch("nobody"));
  await system.waiting("one");
  await check("GET", "/v1/approvals", "");
  await check("POST", "/v1/runs/{id}/steer", "one", { text: "Hurry." });
  await check("POST", "/v1/approvals/{id}/approve", "one~1-0", { reason: "Fine." });
  await system.finished("one");
  await check("POST", "/v1/freezes", "", { reason: "Release." });
  for (const [path, { get }] of Object.entries(document.paths)) if (get) await check("GET", path, "one");
  expect(
    problems({ $ref: "#/components/schemas/Dispatch" }, dispatch("solo", "x", { budgett: {} })),
  ).not.toEqual([]);
});

test("a request that is never finished times out", async () => {
  const system = await deploy({ services: ["gateway"], settings: { gateway: { requestSeconds: 0.2 } } });
  const headers = { authorization: `Bearer ${system.data.secret("token")}`, "content-length": 100 };
  const slow = request(`${system.live("gateway")[0].url}/v1/runs`, { method: "POST", headers });
  slow.on("error", () => {}).write("{");
  expect((await once(slow, "response"))[0].statusCode).toBe(408);
});
