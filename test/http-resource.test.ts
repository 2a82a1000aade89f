import { expect, test } from "vitest";
import { deploy, dispatch } from "./support/deployment.ts";
import { call, calls } from "./support/model.ts";
import { listen } from "./support/resource.ts";

const KEY = "plum-tree-orchard";

async function shop(answer, parts) {
  const server = await listen(answer);
  const declared = {
    kind: "http",
    spaces: ["ops"],
    writers: ["ops"],
    url: server.url,
    methods: ["GET", "POST"],
    headers: { "x-shop": `\${SHOP_KEY}` },
  };
  const agents = { reader: { resources: ["shop"] }, writer: { resources: [{ name: "shop", write: true }] } };
  const system = await deploy({
    settings: { resources: { shop: declared } },
    env: { SHOP_KEY: KEY },
    agents,
    parts,
  });
  return { system, received: server.received };
}
const order = call("shop_send", { method: "POST", path: "/orders", body: "{}" });

test("a reader only reads, and never sees the credential that the server echoes", async () => {
  const { system, received } = await shop(
    ({ headers }, response) => response.end(`Hello ${headers["x-shop"]}`),
    {
      reader: [calls(call("shop_get", { path: "/me" })), calls(order)],
    },
  );
  await system.result("reader");
  expect(received).toMatchObject([{ method: "GET", headers: { "x-shop": KEY } }]);
  expect(JSON.stringify(system.model.requests)).toContain("Hello [REDACTED]");
  expect(JSON.stringify(system.model.requests)).not.toContain(KEY);
});

test("a write whose reply is lost is uncertain, and is sent once", async () => {
  const { system, received } = await shop((_, response) => response.destroy(), { writer: [calls(order)] });
  await system.publish(dispatch("writer", "order"));
  await system.approve((await system.waiting("order")).approvals[0].id);
  expect((await system.finished("order")).actions).toMatchObject([{ state: "uncertain" }]);
  expect(received).toHaveLength(1);
});
