import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, launch, until, watchbill } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, held, invoke, plays, startModel } from "./support/model.ts";

const HOSTILE = "a\\|b | ![x](x.png) <img src=x> \u001b[2K`\n````\n# Forged\n```";

/** What a renderer would read as Markdown. */
const outsideCode = (markdown) =>
  markdown.replace(/^(`{3,})\w+\n.*?\n\1$/gms, "").replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");

test("show, watch and export give a tree's calls, while it waits and once it has ended", async () => {
  const cwd = scratch({ "work/log": `${"x".repeat(1500)}MIDDLE${"x".repeat(1500)}\n${HOSTILE}` });
  writeFiles(join(cwd, "spaces"), space({ agents: { lead: { canInvokeAgents: ["solo"] }, solo: {} } }));
  const work = [calls(call("read", { path: "log" })), calls(call("write", { path: "a", content: HOSTILE }))];
  const model = await startModel(
    plays({ lead: [calls(invoke("solo", HOSTILE)), { text: `Fixed. ${HOSTILE}` }], solo: work }),
  );
  const cli = (...args) => watchbill(args, { cwd });
  const setup = ["--workspace", "work", "--model", "ollama/scripted", "--base-url", model.url];
  expect((await cli("run", "lead", HOSTILE, "--id", "one", ...setup)).code).toBe(3);

  const waiting = await cli("runs", "show", "one");
  expect(waiting).toMatchObject({ code: 0, stderr: "" });
  expect(waiting.stdout).toMatch(/^No conclusion yet: the run is waiting\.\n\n\? lead +waiting/);
  expect(waiting.stdout).toMatch(/wait: approval of write +waiting .*░\n.*write .*\n.*ask \(mode:approve\)/);
  expect((await cli("runs", "export", "one")).stdout).toContain("`write` waits for approval");
  expect(model.requests).toHaveLength(3);

  await cli("approvals", "approve", "one~1-0~2-0");
  const { code, stdout } = await cli("runs", "watch", "one");
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^\nFixed\..*✓ lead.*├ ✓ solo.*read \{"path":"log"\} +allow.*decided by admin.*Budget +5 of/s,
  );
  expect(stdout).not.toContain("\u001b");
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);

  expect(await cli("runs", "export", "one", "--output", "report.md")).toMatchObject({ code: 0, stdout: "" });
  const report = readFileSync(join(cwd, "report.md"), "utf8");
  expect(report).toMatch(
    /## Request.*## Conclusion.*Fixed\..*\| attempted \|[^\n]*`admin`.*## Timeline.*MIDDLE/s,
  );
  expect(report).not.toContain("\u001b");
  expect(outsideCode(report)).not.toMatch(/Forged|<img|!\[|`/);
  for (const table of report.match(/(^\|.*\n)+/gm))
    expect(
      new Set(
        table
          .trim()
          .split("\n")
          .map((row) => row.split(/(?<!\\)\|/).length),
      ).size,
    ).toBe(1);

  expect(await cli("runs", "export", "one", "--output", "no/such.md")).toMatchObject({ code: 2 });
  expect(await cli("runs", "export", "two")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("NOT_FOUND"),
  });
});

test("a viewer shows, watches and exports a running tree on a remote gateway", async () => {
  const token = "viewer-".repeat(8);
  const reply = held({ text: "All well." });
  const system = await deploy({
    files: { log: "A line." },
    parts: { solo: [calls(call("read", { path: "log" })), reply] },
    settings: { tokens: [{ name: "reader", roles: ["viewer"], variable: "READER_TOKEN" }] },
    env: { READER_TOKEN: token },
  });
  await system.publish(dispatch("solo", "one"));
  await reply.reached;
  const env = { WATCHBILL_URL: system.live("gateway")[0].url, WATCHBILL_TOKEN: token };
  const afar = { cwd: scratch(), env };
  expect((await watchbill(["runs", "show", "one"], afar)).stdout).toMatch(
    /is running.*● solo.*read .* allow/s,
  );
  expect((await watchbill(["runs", "export", "one"], afar)).stdout).toMatch(
    /None yet.*## Evidence.*A line\./s,
  );

  const line = `stty cols 120 rows 30; exec '${process.execPath}' '${BIN}' runs watch one`;
  const terminal = launch("script", ["-qec", line, "/dev/null"], {
    ...afar,
    env: { ...env, SHELL: "/bin/sh" },
  });
  await until(() => /read .*allow.*█/.test(terminal.stdout));
  reply.release();
  expect(await terminal.exited).toBe(0);
  expect(terminal.stdout).toContain("All well.");
});
