import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "./support/folders.ts";

const CONSUMER = `
import { Client, isFault, type Run, type Session } from "watchbill";
import * as sdk from "watchbill/sdk";

export function read(run: Run, session: Session): unknown[] {
  // @ts-expect-error The public name is agentID.
  run.agentId;
  // @ts-expect-error No run has this status.
  run.children[0].status === "finished";
  const output: typeof run.output = { plain: ["json", 1, null] };
  return [run.agentID.length, run.actions[0].agentID, session.toolCalls[0].state, output];
}

// @ts-expect-error A behaviour is required.
export const incomplete = () => sdk.agent({ id: "x" });
// @ts-expect-error No such effect.
export const effect: sdk.MaxEffect = "harmless";

try {
  new Client({ url: "" });
} catch (error) {
  console.log(isFault(error, "INVALID_SETTINGS"), sdk.Client === Client);
}
`;

test("the packed package installs into an empty project, with a command, an SDK and its types", async () => {
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2023",
    types: [],
    skipLibCheck: false,
  };
  const project = scratch({
    "package.json": JSON.stringify({ type: "module", private: true }),
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["consumer.ts"] }),
    "consumer.ts": CONSUMER,
  });
  const run = (program, args, cwd = project) =>
    promisify(execFile)(program, args, { cwd }).then(
      ({ stdout }) => stdout.trim(),
      (error) => Promise.reject(new Error(error.message + error.stdout)),
    );
  const tarball = await run("npm", ["pack", "--silent", "--pack-destination", project], ".");
  await run("npm", ["install", "--prefer-offline", "--ignore-scripts", "--no-audit", `./${tarball}`]);

  await run(resolve("node_modules/.bin/tsc"), []);
  expect(await run(process.execPath, ["consumer.js"])).toBe("true true");
  expect(await run(join(project, "node_modules/.bin/watchbill"), ["--help"])).toContain("Usage");

  const dist = join(project, "node_modules/watchbill/dist");
  const types = readdirSync(dist, { recursive: true }).filter((name) => name.endsWith(".d.ts"));
  expect(types.filter((name) => readFileSync(join(dist, name), "utf8").includes('"@watchbill/'))).toEqual([]);
  expect(readFileSync(join(dist, "sdk.js"), "utf8")).not.toMatch(/^\/\/ (services|apps)\/|@nats-io/m);
});
