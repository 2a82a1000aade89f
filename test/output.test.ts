import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { deploy } from "./support/deployment.ts";
import { call, calls } from "./support/model.ts";

const command = `line='2031-04-05T06:07:08Z INFO request served in 12 ms with status 200'
yes "$line" | head -n 230000; echo 'needle password="correct horse"'; yes "$line" | head -n 230000
echo 'FATAL: the disk is full'; exit 3`;

const onOutput = (more) => (conversation) => {
  const [, id] = /read_output, id (\w+)/.exec(conversation.results[0].text);
  return calls(call("read_output", { id, ...more }));
};

test("10. a command prints 30 MB: the model sees both ends and the size, and can read the rest", async () => {
  const system = await deploy({
    settings: { mode: "auto" },
    agents: { solo: { tools: ["bash"] } },
    parts: {
      solo: [calls(call("bash", { command })), onOutput({ pattern: "needle" }), onOutput({ start: 230_001 })],
    },
  });
  const { pid } = system.live("tool-runner")[0].child;
  const peakMb = () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
  const before = peakMb();

  expect((await system.result("solo", "ten")).status).toBe("completed");

  const [shown, found, page] = system.model.requests.at(-1).results.map(({ text }) => text);
  expect(shown).toMatch(/Exit code 3.\n2031-.* of 30\d{6} bytes left out.*FATAL: the disk is full\n/s);
  expect(shown.length).toBeLessThan(17_000);
  expect(found).toContain('230001:needle password="[REDACTED]"\n');
  expect(page).toMatch(/^needle .*\n2031-.*Read on with start=230\d{3}/s);
  expect(peakMb() - before).toBeLessThan(90);
});
