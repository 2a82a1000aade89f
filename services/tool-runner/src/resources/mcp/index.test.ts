import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { listen, opened } from "../../../../../test/support/resource.ts";
import { mcp } from "./index.ts";

/** A server of the 2025 revisions, which forgets its session when it is redeployed. */
async function legacy(declared = {}, env = {}) {
  const state = {
    session: "1",
    calls: 0,
    pages: [[{ name: "read" }], [{ name: "write" }]],
    call: (reply) => reply({ result: { content: [{ type: "text", text: "done" }] } }),
  };
  const server = await listen(({ body, headers }, response) => {
    if (!body) return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(body);
    const reply = (answer) =>
      response
        .writeHead(200, { "content-type": "application/json", "mcp-session-id": state.session })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
    if (method === "initialize") {
      return reply({
        result: {
          protocolVersion: "2025-03-26",
          capabilities: { tools: {} },
          serverInfo: { name: "old", version: "1" },
        },
      });
    }
    if (headers["mcp-session-id"] !== state.session)
      return response.writeHead(headers["mcp-session-id"] ? 404 : 400).end();
    if (id === undefined) return response.writeHead(202).end();
    if (method === "tools/list") {
      const page = Number(params?.cursor ?? 0);
      const tools = state.pages[page].map((tool) => ({ inputSchema: { type: "object" }, ...tool }));
      return reply({ result: { tools, nextCursor: state.pages[page + 1] && `${page + 1}` } });
    }
    state.calls++;
    return state.call(reply, response);
  });
  return { state, ...server, ...opened(mcp, { url: server.url, ...declared }, env) };
}

test("after a redeploy the next calls work, each sent once, on one new connection", async () => {
  const { state, call, received } = await legacy();
  await call("mcp__api__write");
  state.session = "2";
  const outputs = await Promise.all([call("mcp__api__write"), call("mcp__api__read")]);
  expect(outputs.map(({ text }) => text)).toEqual(["done", "done"]);
  expect(state.calls).toBe(3);
  expect(received.filter(({ body }) => body.includes('"initialize"'))).toHaveLength(2);
});

const stream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
test.each([
  ["a dropped connection", (_, r) => r.destroy(), true],
  ["a stream that ends", (_, r) => stream(r).end(), true],
  ["a stream that breaks", (_, r) => stream(r).write(":\n\n", () => r.destroy()), true],
  ["a lost session", (_, r) => r.writeHead(404).end(), true],
  [
    "too long a reply",
    (reply) => reply({ result: { content: [{ type: "text", text: "x".repeat(9 << 20) }] } }),
    true,
  ],
  ["an internal error", (reply) => reply({ error: { code: -32603, message: "oops" } }), true],
  ["bad arguments", (reply) => reply({ error: { code: -32602, message: "no" } }), false],
  ["a refusal", (_, r) => r.writeHead(403).end(), false],
  ["the tool's own error", (reply) => reply({ result: { content: [], isError: true } }), false],
])("a write that meets %s is not sent again", async (_, answer, interrupted) => {
  const { state, call } = await legacy();
  const usual = state.call;
  state.call = answer;
  expect(await call("mcp__api__write")).toMatchObject({ isError: true, interrupted });
  expect(state.calls).toBe(1);
  state.call = usual;
  expect((await call("mcp__api__write")).text).toBe("done");
});

test("a call that is never answered ends, and one to a server that has gone was not made", async () => {
  const { state, call, stop } = await legacy({ timeoutSeconds: 2 });
  state.call = () => {};
  expect(await call("mcp__api__write")).toMatchObject({ interrupted: true });
  stop();
  expect(await call("mcp__api__write")).toMatchObject({
    text: expect.stringContaining("no tool was called"),
    interrupted: false,
  });
});

test("a tool that has stopped being a read is not called as one", async () => {
  const { state, call } = await legacy({ trustHints: true });
  state.pages = [[{ name: "read", annotations: { readOnlyHint: true } }]];
  await call("mcp__api__read");
  state.pages = [[{ name: "read" }]];
  expect((await call("mcp__api__read")).text).toContain("removed or changed");
  expect(state.calls).toBe(1);
});

test("a credential is sent, and is masked in what the server says of its tools", async () => {
  const { state, operations, received } = await legacy(
    { headers: { "x-key": `\${KEY}` } },
    { KEY: "plum-tree" },
  );
  state.pages = [
    [
      {
        name: "a",
        description: "plum-tree",
        inputSchema: { type: "object", properties: { key: { default: "plum-tree" } } },
      },
    ],
  ];
  expect(JSON.stringify(await operations())).not.toContain("plum-tree");
  expect(received.at(-1).headers["x-key"]).toBe("plum-tree");
});

test("a redirect to another origin is not followed", async () => {
  const other = await legacy();
  const { url } = await listen((_, response) => response.writeHead(307, { location: other.url }).end());
  await expect(opened(mcp, { url }).operations()).rejects.toThrow("Could not reach");
  expect(other.received).toEqual([]);
});

test("the 2026 revision is spoken to a server that has it", async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "new", version: "1" });
    server.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "hi" }] }));
    return server;
  });
  const { url, received } = await listen(async ({ method, headers, body }, response) => {
    const reply = await handler.fetch(new Request(url, { method, headers, body: body || undefined }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  expect((await opened(mcp, { url }).call("mcp__api__hello")).text).toBe("hi");
  expect(received.at(-1).headers["mcp-protocol-version"]).toBe("2026-07-28");
});

test("a command that cannot start says why", async () => {
  await expect(opened(mcp, { command: "/no/such/server" }).operations()).rejects.toThrow("No such file");
});

test("a process that dies in a call is started again for the next", async () => {
  const script = `
    import { McpServer } from "@modelcontextprotocol/server";
    import { serveStdio } from "@modelcontextprotocol/server/stdio";
    serveStdio(() => {
      const server = new McpServer({ name: "new", version: "1" });
      server.registerTool("die", {}, () => process.exit(1));
      server.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "hi" }] }));
      return server;
    });`;
  const { call } = opened(mcp, { command: process.execPath, args: ["--input-type=module", "-e", script] });
  expect(await call("mcp__api__die")).toMatchObject({ interrupted: true });
  expect((await call("mcp__api__hello")).text).toBe("hi");
});
