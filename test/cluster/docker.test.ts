import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GenericContainer, Wait } from "testcontainers";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { behavesAsSandbox, trial } from "../../services/tool-runner/src/sandbox/behaviours.ts";
import { diagnoseSandbox, hasEngine } from "../../services/tool-runner/src/sandbox/index.ts";
import { onPath } from "../../services/tool-runner/src/tools/fixture.ts";
import { until } from "../support/command.ts";
import { deploy } from "../support/deployment.ts";
import { scratch } from "../support/folders.ts";
import { call, calls } from "../support/model.ts";
import { buildImage } from "./docker-image.ts";

const BUSYBOX = "local/busybox:1";
const settings = { kind: "docker", image: "local/bash:1" };
const containers = () =>
  execFileSync("docker", ["ps", "-aq", "--filter=label=watchbill"], { encoding: "utf8" });

beforeAll(() => {
  vi.stubEnv("TESTCONTAINERS_RYUK_DISABLED", "true");
  buildImage(
    settings.image,
    "sh bash cat cp cut dd echo env grep head ls mv setsid sleep sort stat touch uniq xargs".split(" "),
  );
});
afterAll(() => vi.waitFor(() => expect(containers()).toBe(""), 20_000));

behavesAsSandbox(settings);

test("reaches another container's service only if granted a network", async () => {
  const service = await new GenericContainer(BUSYBOX)
    .withCommand([
      "sh",
      "-c",
      "echo hello >/tmp/index.html; httpd -p 8080 -h /tmp; echo listening; sleep 600",
    ])
    .withWaitStrategy(Wait.forLogMessage("listening"))
    .start();
  onTestFinished(() => service.stop());
  const script = `wget -qO- http://${service.getIpAddress("bridge")}:8080/`;
  const { run } = trial(settings);
  expect((await run(script, { image: BUSYBOX, network: true })).text).toBe("hello\n");
  expect((await run(script, { image: BUSYBOX })).text).toContain("unreachable");
});

test("bubblewrap limits the processes of an ordinary user", async () => {
  const { run } = trial({ kind: "bubblewrap", processes: 16 });
  const { text } = await run("sh -c 'for i in $(seq 32); do sleep 600 & done'");
  expect(text).toMatch(/fork/i);
});

test("is used where bubblewrap is missing", async () => {
  const { run, options } = trial(
    { ...settings, kind: "auto" },
    { program: () => Promise.reject(new Error("None.")) },
  );
  expect(await run("test -e /.dockerenv")).toMatchObject({ exitCode: 0 });
  expect(await hasEngine(options.env)).toBe(true);
});

test.each([
  ["local/absent:1", "docker pull local/absent:1"],
  [BUSYBOX, "no bash"],
])("says what is wrong with the image %s", async (image, phrase) => {
  const { run, options } = trial({ ...settings, image, images: [BUSYBOX] });
  await expect(run(":")).rejects.toThrow(phrase);
  expect((await diagnoseSandbox(options)).map(({ ok }) => ok)).toEqual([false, true]);
});

test("the docker command's proxies do not reach a command", async () => {
  const DOCKER_CONFIG = scratch({
    "config.json": '{"proxies": {"default": {"httpProxy": "http://a:b@proxy.invalid"}}}',
  });
  const { run } = trial(settings, { env: { PATH: process.env.PATH, DOCKER_CONFIG } });
  expect(await run("env | grep -i proxy")).toMatchObject({ text: "", exitCode: 1 });
});

test("refuses an allowed path that became a link before it was mounted", async () => {
  const slow =
    '#!/bin/sh\n[ "$1" != run ] || { touch "$0.asked"; until [ -e "$0.go" ]; do sleep 0.1; done; }\n';
  const bin = scratch({ docker: `${slow}exec ${await onPath("docker")} "$@"` });
  chmodSync(join(bin, "docker"), 0o755);
  const { run, workspace } = trial(settings, { env: { PATH: `${bin}:${process.env.PATH}` } });
  const ending = run("ls sub", { only: [join(workspace, "sub")] });
  await until(() => existsSync(join(bin, "docker.asked")));
  renameSync(join(workspace, "sub"), join(workspace, "moved"));
  symlinkSync("deep", join(workspace, "sub"));
  writeFileSync(join(bin, "docker.go"), "");
  await expect(ending).rejects.toThrow("not proven to be the allowed path");
});

test("an agent uses docker_run beside bubblewrap", async () => {
  const system = await deploy({
    settings: { mode: "auto", sandbox: { images: [BUSYBOX] } },
    agents: { solo: { tools: ["docker_run"] } },
    files: { a: "text" },
    parts: { solo: [calls(call("docker_run", { image: BUSYBOX, command: "busybox cat a; sleep 600 &" }))] },
  });
  expect((await system.result("solo")).status).toBe("completed");
  expect(system.model.requests.at(-1).results[0].text).toMatch(/text\n\[Background/);
});
