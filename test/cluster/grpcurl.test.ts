import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { launch } from "../support/command.ts";
import { deploy } from "../support/deployment.ts";
import { linesOf } from "../support/folders.ts";
import { call, calls } from "../support/model.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const page = readFileSync(`${root}/docs/api.md`, "utf8");

test.each([
  ["curl", "bash", ["-ec"]],
  ["grpcurl", "bash", ["-ec"]],
  ["a NATS client", process.execPath, ["--input-type=module", "-e"]],
])("the manual's whole run works with %s", async (client, program, args) => {
  const system = await deploy({
    agents: { "demo-commander": {} },
    parts: { "demo-commander": [calls(call("bash", { command: "echo x >> ledger" })), { text: "Fixed." }] },
  });
  const { url, grpcAddress } = system.live("gateway")[0];
  const commands = page.split(`### With ${client}\n`)[1].split(/^```\w*$/m)[1];
  const env = {
    URL: url,
    GRPC: grpcAddress,
    NATS_URL: system.nats.url("caller"),
    TOKEN: system.data.secret("token"),
  };
  const running = launch(program, [...args, commands], { cwd: root, env });

  expect(await running.exited, running.stderr).toBe(0);
  expect(running.stdout).toMatch(/approval_requested.*"status": ?"completed",\s*"text": ?"Fixed\."/s);
  expect(linesOf(system.workspace, "ledger")).toEqual(["x"]);
});
