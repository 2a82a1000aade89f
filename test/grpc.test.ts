import { once } from "node:events";
import { get } from "node:http";
import { create, createFileRegistry, fromBinary, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { status } from "@grpc/grpc-js";
import { CreateRunRequestSchema, GatewayService, Mode, publicSubjects } from "@watchbill/protocol";
import { Health } from "@watchbill/protocol/gen/grpc/health/v1/health_pb.ts";
import { ServerReflection } from "@watchbill/protocol/gen/grpc/reflection/v1/reflection_pb.ts";
import { expect, onTestFinished, test } from "vitest";
import { deploy, dispatch } from "./support/deployment.ts";
import { grpcClient } from "./support/grpc.ts";
import { call, calls, held } from "./support/model.ts";

const says = (kind, role = "user") => [{ role, blocks: [{ kind }] }];
const text = (value) => ({ case: "text", value });
const good = { agentId: "solo", messages: says(text("Go.")) };
const reflection = ServerReflection.method.serverReflectionInfo;

async function connected(options) {
  const system = await deploy(options);
  const { grpcAddress } = system.live("gateway")[0];
  return {
    system,
    grpc: grpcClient(grpcAddress, { token: system.data.secret("token") }),
    stranger: grpcClient(grpcAddress),
  };
}

test("a run is dispatched, followed, approved and resumed, and is the same run as over HTTP", async () => {
  const { system, grpc } = await connected({
    parts: { solo: [calls(call("bash", { command: "touch x" }))] },
  });
  const traceId = "ab".repeat(16);
  const headers = { traceparent: `00-${traceId}-${"cd".repeat(8)}-01` };
  const more = { labels: { team: "db" }, budget: { maxTurns: 9 }, context: { a: [1, null] } };
  const given = { ...good, ...more, id: "one", mode: Mode.APPROVE };
  expect(await grpc.call("createRun", { dispatch: given }, { headers })).toMatchObject({
    run: { id: "one", traceId },
  });
  expect(
    (await system.http("POST", "/v1/runs", dispatch("solo", "one", { ...more, mode: "approve" }))).status,
  ).toBe(202);

  const seen = [];
  for await (const { event, cursor } of grpc.stream("watchRun", { id: "one" })) {
    if (cursor) seen.push({ cursor, type: event.type });
    if (event.approval) await grpc.call("decideApproval", { id: event.approval.id, approve: true });
  }
  expect(seen.at(-1).type).toBe("done");
  const rest = await grpc.stream("watchRun", { id: "one", after: seen[2].cursor }).toArray();
  expect(rest.map(({ cursor }) => cursor)).toEqual(seen.slice(3).map(({ cursor }) => cursor));
  expect(await grpc.call("createRun", { dispatch: given, wait: true })).toMatchObject({
    run: { status: "completed" },
  });
  expect(await grpc.call("listRuns", { label: ["team=db"] })).toMatchObject({ runs: [{ id: "one" }] });
  expect(await grpc.call("createRun", { dispatch: { ...good, id: "one" } })).toMatchObject({
    status: status.FAILED_PRECONDITION,
    code: "CONFLICT",
  });
});

test("a dispatch in protobuf meets the checks of one in JSON, and is kept when it is refused", async () => {
  const { grpc } = await connected({ services: ["registry", "gateway"] });
  const newer = create(CreateRunRequestSchema, { dispatch: { ...good, budget: {} } });
  newer.dispatch.budget.$unknown = [{ no: 99, wireType: 0, data: new Uint8Array([1]) }];
  const deep = Array.from({ length: 26 }).reduce((inner) => ({ inner }), {});
  const cases = [
    ...[
      [{ id: "a.>" }, /^id:/],
      [{ agentId: "" }, /^agentID:/],
      [{ messages: [] }, /^messages:/],
      [{ messages: says(text("x"), "system") }, /^messages\[0\]\.role:/],
      [{ messages: says(text("x"), "assistant") }, /^messages:/],
      [{ messages: says(text(" ")) }, /must not be blank/],
      [{ messages: says({ case: "toolResult", value: { text: "approved" } }) }, /content\[0\]\.type:/],
      [{ messages: says(text("x".repeat(2 ** 20))) }, /^messages: .*limit/],
      [{ mode: 9 }, /^mode:/],
      [{ budget: { maxCostUsd: Number.NaN } }, /^budget\.maxCostUsd:/],
      [{ budget: { maxSeconds: Number.POSITIVE_INFINITY } }, /^budget\.maxSeconds:/],
      [{ budget: { maxTurns: 1.5 } }, /^budget\.maxTurns:/],
      [{ context: { a: Number.NaN } }, /^context:|not a watchbill/],
      [{ context: deep }, /^context:/],
      [{ labels: { "no spaces": "x" } }, /^labels/],
      [{ followUp: "*" }, /^followUp:/],
      [{ spawn: { name: "x" } }, /^spawn\.systemPrompt:/],
    ].map(([change, details]) => [{ dispatch: { ...good, ...change } }, details]),
    [{}, /^agentID:/],
    [toBinary(CreateRunRequestSchema, newer), /^budget: .*#99/],
    [new Uint8Array([10, 200]), /not a watchbill\.v1\.CreateRunRequest/],
  ];
  for (const [request, details] of cases) {
    expect(await grpc.call("createRun", request)).toEqual({
      status: status.INVALID_ARGUMENT,
      code: "INVALID_REQUEST",
      details: expect.stringMatching(details),
    });
  }
  expect((await grpc.call("listRejections")).rejections).toHaveLength(cases.length);
  expect((await grpc.call("listRuns")).runs).toEqual([]);
});

test("refusals come in gRPC's terms, and only health is open", async () => {
  const { grpc, stranger } = await connected({
    services: ["registry", "gateway"],
    settings: { gateway: { requestSeconds: 1 } },
  });
  const cases = [
    ["getRun", { id: "😀".repeat(99).padStart(199, "x").repeat(2) }, status.NOT_FOUND, "NOT_FOUND"],
    ["watchRun", { id: "*" }, status.NOT_FOUND, "NOT_FOUND"],
    ["createRun", { dispatch: { ...good, agentId: "nobody" } }, status.NOT_FOUND, "AGENT_NOT_FOUND"],
    ["setFreeze", { frozen: true, reason: "x".repeat(1001) }, status.INVALID_ARGUMENT, "INVALID_REQUEST"],
    ["getRun", new Uint8Array([255]), status.INVALID_ARGUMENT, "INVALID_REQUEST"],
    ["steerRun", { text: "x".repeat(9 * 2 ** 20) }, status.RESOURCE_EXHAUSTED, undefined],
    [Health.method.check, { service: "other" }, status.NOT_FOUND, "NOT_FOUND"],
  ];
  for (const [method, request, expected, code] of cases)
    expect(await grpc.call(method, request)).toMatchObject({ status: expected, code });
  expect((await once(grpc.open("getRun"), "error"))[0].code).toBe(status.DEADLINE_EXCEEDED);

  for (const method of [...GatewayService.methods, reflection])
    expect(await stranger.call(method)).toMatchObject({
      status: status.UNAUTHENTICATED,
      code: "UNAUTHENTICATED",
    });
  expect(await stranger.call(Health.method.check)).toMatchObject({ status: 1 });
});

test("reflection describes the whole API, under both of its names", async () => {
  const { grpc } = await connected({ services: ["gateway"] });
  for (const version of ["v1", "v1alpha"]) {
    const service = `grpc.reflection.${version}.ServerReflection`;
    const ask = async (kind, value) =>
      (await grpc.call(reflection, { messageRequest: { case: kind, value } }, { service })).messageResponse
        .value;
    expect((await ask("listServices", "")).service).toContainEqual(
      expect.objectContaining({ name: GatewayService.typeName }),
    );
    const { fileDescriptorProto } = await ask("fileContainingSymbol", `${GatewayService.typeName}.GetRun`);
    const files = fileDescriptorProto.map((bytes) => fromBinary(FileDescriptorProtoSchema, bytes));
    const registry = createFileRegistry(files[0], (name) => files.find((file) => file.name === name));
    expect(registry.getService(GatewayService.typeName).methods).toHaveLength(GatewayService.methods.length);
    expect(await ask("fileContainingSymbol", "no.Such")).toMatchObject({ errorCode: status.NOT_FOUND });
  }
});

test("readiness fails while NATS is away, and liveness does not", async () => {
  const { system, stranger } = await connected({ services: ["gateway"] });
  const probe = (path) => fetch(`${system.live("gateway")[0].url}/${path}`);
  const watch = stranger
    .stream(Health.method.watch, {})
    .on("error", () => {})
    .iterator();
  expect([(await probe("readyz")).status, (await watch.next()).value.status]).toEqual([200, 1]);
  process.kill(system.nats.pid(), "SIGSTOP");
  try {
    const refusal = await probe("readyz");
    expect([refusal.status, refusal.headers.get("retry-after")]).toEqual([503, "1"]);
    expect([(await probe("healthz")).status, (await watch.next()).value.status]).toEqual([200, 2]);
  } finally {
    process.kill(system.nats.pid(), "SIGCONT");
  }
  expect([(await watch.next()).value.status, (await probe("readyz")).status]).toEqual([1, 200]);
});

test("stalled readers hold nobody up, cost bounded memory, and miss nothing that is stored", async () => {
  const reply = held({ text: "Done." });
  // A gateway that kept what its readers had not taken would run out of this heap.
  const env = { NODE_OPTIONS: "--max-old-space-size=128" };
  const { system, grpc } = await connected({ parts: { solo: [reply] }, env });
  const gateway = system.live("gateway")[0];
  await system.http("POST", "/v1/runs", dispatch("solo", "loud"));
  await reply.reached;

  const headers = { authorization: `Bearer ${system.data.secret("token")}` };
  const [sse] = await once(get(`${gateway.url}/v1/runs/loud/events`, { headers }), "response");
  onTestFinished(() => void sse.destroy());
  const [stalled, cancelled] = [1, 2].map(() => grpc.stream("watchRun", { id: "loud" }));
  await Promise.all([stalled, cancelled].map((stream) => once(stream, "readable")));
  cancelled.on("error", () => {}).cancel();

  const operator = await system.login("operator");
  const delta = Buffer.from(JSON.stringify({ type: "text_delta", runId: "loud", text: "x".repeat(2 ** 17) }));
  const sentMib = 250;
  await system.caller.close();
  for (let sent = 0; sent < sentMib; sent++) {
    for (let at = 0; at < 8; at++) operator.publish(publicSubjects.events("loud", "loud"), delta);
    await operator.flush();
    if (sent % 10 === 0) await fetch(`${gateway.url}/readyz`);
  }
  reply.release();
  // This one shares the stalled reader's connection.
  expect((await grpc.stream("watchRun", { id: "loud" }).toArray()).at(-1).event.type).toBe("done");

  const [frames, events] = [Buffer.concat(await sse.toArray()), await stalled.toArray()];
  expect(frames.subarray(-1000).toString()).toContain("event: done");
  expect(events.at(-1).event.type).toBe("done");
  expect(Math.max(frames.length, events.length * delta.length)).toBeLessThan(32 * 2 ** 20);
});
