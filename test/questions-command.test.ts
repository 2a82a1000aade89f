import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, launch, until, watchbill } from "./support/command.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { call, calls, plays, startModel } from "./support/model.ts";

const asking = {
  text: "<plan>\n1. Ask\n2. Act \u001b[2K\n</plan>\n[STEP 1 START]",
  calls: [call("ask_user", { question: "Which host?\u001b[2K", options: ["web-1"] })],
};
const answering = ({ results, userTexts }) => ({
  text: `[STEP 1 DONE] Told: ${results[0].text} ${userTexts.slice(1)}`,
});

async function project(replies = [asking, answering], agent = { tools: ["ask_user"], planning: true }) {
  const cwd = scratch({ "work/notes": "" });
  writeFiles(join(cwd, "spaces"), space({ agents: { solo: agent } }));
  const model = await startModel(plays({ solo: replies }));
  const setup = ["--workspace", "work", "--model", "openai-compatible/local", "--base-url", model.url];
  return {
    cwd,
    cli: (...args) => watchbill(args, { cwd }),
    run: ["run", "solo", "Why?", "--id", "one", ...setup],
  };
}

test("with nobody to ask, run shows the plan and the question and exits 3, and an answer carries it on", async () => {
  const { cli, run } = await project();
  const { code, stdout, stderr } = await cli(...run);
  expect(code).toBe(3);
  expect(stdout).toContain("Plan\n  [>] 1. Ask\n  [ ] 2. Act \\u001b[2K");
  expect(stdout).toContain("solo asks: Which host?\\u001b[2K\n    Suggested: web-1");
  expect(stderr).toContain("solo: step 1 started");
  expect(stdout + stderr).not.toContain("\u001b");

  const [, question] = /watchbill runs answer (\S+) TEXT/.exec(stderr);
  const answered = await cli("runs", "answer", question, "web-2");
  expect(answered).toMatchObject({ code: 0, stdout: expect.stringMatching(/Told: .*web-2/) });
  expect(answered.stdout).toContain("[x] 1. Ask");
});

test.each([
  { waits: "an answer", replies: [asking, answering], code: 0, shows: /Told: .*Be brief/ },
  {
    waits: "an approval",
    replies: [calls(call("bash", { command: "touch x" }))],
    code: 3,
    shows: /Approval needed/,
  },
])("runs steer carries on a run that waits for $waits as far as it can", async ({ replies, code, shows }) => {
  const { cli, run } = await project(replies, { tools: ["ask_user", "bash"] });
  expect((await cli(...run)).code).toBe(3);
  expect(await cli("runs", "steer", "one", "Be brief.")).toMatchObject({
    code,
    stdout: expect.stringMatching(shows),
  });
});

test("at a terminal, run asks the question until it has an answer", async () => {
  const { cwd, run } = await project();
  const line = [process.execPath, BIN, ...run].map((word) => `'${word}'`).join(" ");
  const terminal = launch("script", ["-qec", `stty cols 100; exec ${line}`, "/dev/null"], {
    cwd,
    env: { NO_COLOR: "1", SHELL: "/bin/sh" },
  });
  for (const [at, keys] of ["\r", "web-2\r"].entries()) {
    await until(() => terminal.stdout.split("Your answer:").length > at + 1);
    terminal.child.stdin.write(keys);
  }

  expect(await terminal.exited).toBe(0);
  expect(terminal.stdout).toContain("Which host?\\u001b[2K");
  expect(terminal.stdout).toMatch(/Told: .*web-2/);
});

test("the report shows structured output", async () => {
  const { cli, run } = await project([{ text: '{"hosts":2}' }], {
    structuredOutput: { schema: { type: "object" } },
  });
  expect((await cli(...run)).stdout).toContain('Output\n{\n  "hosts": 2\n}');
});
