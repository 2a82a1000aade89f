import { expect, test } from "vitest";
import { until } from "./support/command.ts";
import { deploy } from "./support/deployment.ts";
import { startReceiver } from "./support/receiver.ts";

test("a result reaches a webhook", async () => {
  const { url, got } = await startReceiver();
  const system = await deploy({
    settings: { deliveries: { webhooks: { all: { url, secretVariables: ["SECRET"] } } } },
    env: { SECRET: `whsec_${Buffer.alloc(32, 1).toString("base64")}` },
  });
  await system.result("solo", "one");
  await until(() => got.length > 0, 8000);
  expect(got[0].json).toMatchObject({ type: "run.completed", data: { run: { id: "one", text: "Done." } } });
});
