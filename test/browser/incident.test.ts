import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startCheckout } from "../../apps/cli/src/demo/checkout.ts";
import { incidentScript } from "../../apps/cli/src/demo/script.ts";
import { deploy } from "../support/deployment.ts";
import { inspect, openConsole, press, sees } from "./console.ts";

const spaces = fileURLToPath(new URL("../../spaces/demo", import.meta.url));

test("the demo's incident, from dispatch through approval to result", { timeout: 300_000 }, async () => {
  const settings = { console: { traceUrl: "https://traces.example.com/{traceId}" } };
  const system = await deploy({ spaces, script: incidentScript, settings });
  const checkout = await startCheckout(system.workspace);
  onTestFinished(() => checkout.stop());
  const page = await openConsole(system, "/");
  const go = (name) => page.getByRole("link", { name }).first().click();

  await sees(page, "No runs yet");
  await go("See the agents");
  await sees(page, /Invokes .*demo-logs/);
  await inspect(page, "agents");
  await go(/^demo-commander/);
  await page.getByLabel("What should it look into?").fill("Checkout returns 500s");
  await inspect(page, "agent");
  await press(page, "Dispatch");

  await sees(page, "demo-remediator asks to run rollback");
  await page.getByRole("treeitem", { name: /waiting rollback/ }).waitFor();
  const id = page.url().split("/").at(-1);
  await expect.poll(() => page.title(), { timeout: 20_000 }).toBe("(1) Checkout returns 500s · Watchbill");
  expect(await page.getByRole("button", { name: "Apply" }).count()).toBe(0);
  expect(await page.getByRole("main").textContent()).not.toMatch(/<plan>|\[STEP/);
  await inspect(page, "waiting");

  const alerts = [
    { status: "firing", labels: { alertname: "DiskFull" }, startsAt: new Date().toISOString() },
  ];
  await system.http("POST", "/v1/alerts/alertmanager", { version: "4", groupKey: "disk", alerts });
  await go("Runs");
  await sees(page, "Waits for 1 approval");
  await sees(page, "DiskFull");
  await inspect(page, "runs");
  await page.keyboard.press("/");
  await page.keyboard.type("nothing like it");
  await sees(page, "No run matches");
  await go("Clear the filters");
  await press(page, "failed");
  await sees(page, "No run matches");

  await go("1 request waits for a person");
  await sees(page, "demo/demo-commander → demo/demo-remediator");
  await inspect(page, "approvals");
  await press(page, "Approve");
  await sees(page, "Nothing waits for you");

  await go(id);
  await sees(page.getByRole("region", { name: "Conclusion" }), "database.poolSize from 20 to 2");
  await sees(page.getByRole("region", { name: "Actions" }), "verified");
  await sees(page.getByRole("region", { name: "Budget" }), "of 10M");
  const { traceId, actions } = await system.get(id);
  expect(await page.getByRole("link", { name: "Trace" }).getAttribute("href")).toBe(
    `https://traces.example.com/${traceId}`,
  );
  expect((await fetch(checkout.url, { method: "POST" })).status).toBe(200);
  await page.getByRole("tree").press("ArrowDown");
  await sees(page.getByRole("region", { name: "demo-logs" }), "Find what fails in the checkout service");

  await page.goto(`/runs/${actions[0].id}`);
  await sees(page.getByRole("region", { name: "demo-remediator" }), "Decided by admin");
  await inspect(page, "result");
});
