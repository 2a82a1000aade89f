import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { launch, processesWith, until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { scratch } from "./support/folders.ts";
import { call, calls } from "./support/model.ts";
import { listen } from "./support/resource.ts";

const require = createRequire(import.meta.url);
const EVERYTHING = require.resolve("@modelcontextprotocol/server-everything/dist/index.js");
const KEY = "plum-tree-orchard";

const demo = (declared, list, env) =>
  deploy({
    settings: {
      mode: "auto",
      resources: { demo: { kind: "mcp", spaces: ["ops"], writers: ["ops"], ...declared } },
    },
    env,
    agents: { solo: { resources: [{ name: "demo", write: true }] } },
    parts: { solo: list.map(([tool, input]) => calls(call(`mcp__demo__${tool}`, input))) },
  });
const told = (system) => system.model.requests.at(-1).results.map(({ text }) => text);

async function approved(system, id) {
  await system.publish(dispatch("solo", id));
  await system.approve((await system.waiting(id)).approvals[0].id);
  return system.finished(id);
}

test("a server on stdio gets only its own variables, leaks none, and ends with the runner", async () => {
  const mark = randomUUID();
  const system = await demo(
    {
      command: process.execPath,
      args: [EVERYTHING, "stdio", mark],
      env: { GREETING: `\${DEMO_KEY}` },
      effects: { "get-*": "read" },
    },
    // The last starts a timer, which would keep the server alive after its input closes.
    [
      ["get-env"],
      ["get-sum", { a: 2, b: 3 }],
      ["get-sum", { a: "x" }],
      ["get-tiny-image"],
      ["toggle-simulated-logging"],
    ],
    { DEMO_KEY: KEY },
  );
  const { actions } = await approved(system, "first");
  const [env, sum, wrong, image] = told(system);
  expect(env).toContain('"GREETING": "[REDACTED]"');
  expect(env).not.toMatch(/NATS_URL|DEMO_KEY/);
  expect(sum).toContain("is 5");
  expect(wrong).toContain("Wrong arguments");
  expect(image).toContain("[Not shown: image/png]");
  expect(actions).toMatchObject([{ state: "attempted" }]);
  expect(JSON.stringify(system.model.requests)).not.toContain(KEY);

  expect(processesWith(mark)).toHaveLength(1);
  await system.kill("tool-runner");
  await until(() => processesWith(mark).length === 0);
});

test("a server on HTTP is redeployed between two calls, and the next one works", async () => {
  const { url, stop } = await listen(() => {});
  stop();
  async function start() {
    const server = launch(process.execPath, [EVERYTHING, "streamableHttp"], {
      cwd: scratch(),
      env: { PORT: new URL(url).port },
    });
    await until(() => server.stderr.includes("listening"));
    return server;
  }
  const first = await start();
  const system = await demo({ url: `${url}/mcp` }, [["echo", { message: "hello" }]]);
  expect((await approved(system, "first")).actions).toMatchObject([{ state: "attempted" }]);

  first.child.kill("SIGKILL");
  await first.exited;
  // A registry that starts meanwhile keeps the tools that were found before.
  await system.restart("registry");
  await start();
  expect((await approved(system, "second")).actions).toMatchObject([{ state: "attempted" }]);
  expect(told(system)).toEqual([expect.stringContaining("Echo: hello")]);
});
