import { Effect } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { ZodError } from "zod";
import { listen, opened } from "../../../../../test/support/resource.ts";
import { http } from "./index.ts";

const ok = (_, response) => response.end("fine");
async function api(answer = ok, more = {}, env = {}) {
  const server = await listen(answer);
  return { ...server, ...opened(http, { url: `${server.url}/v1`, methods: ["GET", "POST"], ...more }, env) };
}
const post = { method: "POST", path: "/items", body: "{}" };

test.each([
  [{}, { api_get: Effect.READ }],
  [{ methods: ["GET", "PUT"] }, { api_get: Effect.READ, api_send: Effect.IRREVERSIBLE }],
  [{ methods: ["PUT"], effect: "idempotent" }, { api_send: Effect.IDEMPOTENT }],
])("%j gives its tools", async (more, tools) => {
  const operations = await opened(http, { url: "http://127.0.0.1", ...more }).operations();
  expect(
    Object.fromEntries(operations.map(({ definition }) => [definition.name, definition.effect])),
  ).toEqual(tools);
});

test.each([
  { url: "nonsense" },
  { url: "ftp://127.0.0.1" },
  { url: "http://a:b@127.0.0.1" },
  { url: "http://127.0.0.1?a" },
  { effect: "read" },
  { methods: [] },
  { header: {} },
])("%j is refused", (more) => {
  expect(() => opened(http, { url: "http://127.0.0.1", ...more })).toThrow(ZodError);
});

test.each([
  ["", "/v1"],
  ["items/7", "/v1/items/7"],
  ["/group%2Fproject?a=../b", "/v1/group%2Fproject?a=../b"],
  ["/compare/a..b", "/v1/compare/a..b"],
])("the path %j is sent", async (path, url) => {
  const { call, received } = await api();
  expect((await call("api_get", { path })).text).toBe("HTTP 200\n\nfine");
  expect(received).toMatchObject([{ url }]);
});

test.each([
  "..",
  "/../v1x",
  "/%2e%2E/x",
  "/.%2e",
  "/%252e%252e/x",
  "/..%2fx",
  "/..;/x",
  "\\x",
  "/%5c",
  "/.\t./x",
  "//127.0.0.1/x",
  "http://u@127.0.0.1/v1",
  "/x?_method=DELETE",
])("the path %j is not", async (path) => {
  const { call, received } = await api();
  expect((await call("api_get", { path })).text).toContain("Give a plain path");
  expect(received).toEqual([]);
});

test.each([
  { method: "DELETE" },
  { method: "GET" },
  { headers: { authorization: "x" } },
  { headers: { Host: "x" } },
  { headers: { accept: "a\r\nhost: x" } },
])("the model cannot send %j", async (more) => {
  const { call, received } = await api();
  expect(await call("api_send", { ...post, ...more })).toMatchObject({ isError: true, interrupted: false });
  expect(received).toEqual([]);
});

test("a redirect is followed only within the URL, and never for a write", async () => {
  const other = await listen(ok);
  const { call, received, url } = await api((request, response) => {
    const location = new URL(request.url, url).searchParams.get("to");
    response.writeHead(location ? 307 : 200, location ? { location } : {}).end("here");
  });
  const to = (to) => ({ path: "/a", query: { to } });
  expect((await call("api_get", to("b"))).text).toContain("here");
  for (const place of [
    `${other.url}/v1/a`,
    other.url.slice(5),
    "/v1x",
    "/v1/..%2fx",
    `${url.replace("//", "//u@")}/v1/b`,
  ]) {
    expect((await call("api_get", to(place))).text).toContain("Not followed");
  }
  expect((await call("api_get", to("#again"))).text).toContain("more than 5 times");
  expect((await call("api_send", { ...post, ...to("b") })).text).toContain("HTTP 307");
  expect(received.filter(({ method }) => method === "POST")).toHaveLength(1);
  expect(other.received).toEqual([]);
});

test.each([
  { why: "done", answer: ok, isError: false, interrupted: false, says: "fine" },
  { why: "refused", answer: (_, r) => r.writeHead(409).end("taken"), interrupted: false, says: "taken" },
  { why: "lost by a proxy", answer: (_, r) => r.writeHead(504).end(), interrupted: true, says: "504" },
  { why: "dropped", answer: (_, r) => r.destroy(), interrupted: true, says: "No whole reply" },
  { why: "never finished", answer: (_, r) => r.write("a"), interrupted: true, says: "over 1 s" },
  {
    why: "answered at length",
    answer: (_, r) => r.end(Buffer.alloc(9 << 20)),
    interrupted: true,
    says: "8 MiB",
  },
])("a write that is $why is sent once", async ({ answer, isError = true, interrupted, says }) => {
  const { call, received } = await api(answer, { timeoutSeconds: 1 });
  expect(await call("api_send", post)).toEqual({ text: expect.stringContaining(says), isError, interrupted });
  expect(received).toMatchObject([{ body: "{}", headers: { "content-type": "application/json" } }]);
});

test("a write that is cancelled may have run, and one that found no server has not", async () => {
  const cancel = new AbortController();
  const { call, stop } = await api(() => cancel.abort(new Error("Stopped.")));
  expect(await call("api_send", post, cancel.signal)).toMatchObject({ interrupted: true });
  stop();
  expect(await call("api_send", post)).toMatchObject({
    text: expect.stringContaining("nothing was sent"),
    interrupted: false,
  });
});

test("a variable is read when the call is made, and a declared header wins", async () => {
  const env = {};
  const { call, received } = await api(ok, { headers: { Accept: `a/\${KEY}` } }, env);
  expect((await call("api_get", { path: "" })).text).toContain("needs KEY");
  env.KEY = "b$&\n";
  await call("api_get", { path: "", headers: { accept: "c" } });
  expect(received).toMatchObject([{ headers: { accept: "a/b$&" } }]);
});
