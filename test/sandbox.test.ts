import { expect, test } from "vitest";
import { watchbill } from "./support/command.ts";
import { deploy } from "./support/deployment.ts";
import { scratch } from "./support/folders.ts";
import { call, calls } from "./support/model.ts";

const noEngine = () => ({ DOCKER_HOST: `unix://${scratch()}/absent.sock` });
const told = (system) => system.model.requests.at(-1).results.map(({ text }) => text);

test("a text filter with no file name returns at once", async () => {
  const filters = ["grep error", "sed s/a/b/", "awk '{print}'", "sort"];
  const system = await deploy({
    settings: { mode: "auto" },
    parts: { solo: [calls(...filters.map((command) => call("bash", { command })))] },
  });
  expect((await system.result("solo")).status).toBe("completed");
  expect(told(system).map((text) => /Exit code \d+|killed/.exec(text)?.[0])).toEqual([
    "Exit code 1",
    undefined,
    undefined,
    undefined,
  ]);
});

test("with no sandbox, bash gives the remedy and file tools work", async () => {
  const system = await deploy({
    settings: { mode: "auto", sandbox: { kind: "docker" } },
    env: noEngine(),
    files: { a: "text" },
    parts: { solo: [calls(call("bash", { command: "cat a" }), call("read", { path: "a" }))] },
  });
  expect((await system.result("solo")).status).toBe("completed");
  expect(told(system)).toEqual([expect.stringContaining("start Docker"), expect.stringContaining("text")]);
});

test.each([
  ["", []],
  ["sandbox: {kind: docker}", ["sandbox"]],
  ["sandbox: {images: [alpine]}", ["image alpine"]],
  ["sandbox: {image: --privileged}", ["settings"]],
  ["tokens: [planted-secret", ["settings"]],
])("doctor with the settings %j finds fault with %j", async (settings, faulty) => {
  const cwd = scratch({ "watchbill.yaml": settings });
  const env = { ...noEngine(), WATCHBILL_TOKEN: "planted-secret" };
  const { code, json, stdout, stderr } = await watchbill(["doctor", "--json"], { cwd, env });
  expect(json.checks.filter(({ ok }) => !ok)).toMatchObject(
    faulty.map((name) => ({ name, remedy: expect.any(String) })),
  );
  expect(code).toBe(faulty.length > 0 ? 1 : 0);
  expect(stdout + stderr).not.toContain("planted-secret");
});
