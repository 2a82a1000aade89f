import { expect, test } from "vitest";
import { start, until } from "../support/command.ts";
import { deploy, dispatch } from "../support/deployment.ts";
import { linesOf } from "../support/folders.ts";
import { call, calls, held } from "../support/model.ts";
import { inspect, openConsole, person, press, sees } from "./console.ts";

const agents = { solo: { tools: ["bash", "ask_user"] } };
const fix = calls(call("bash", { command: "echo x >> ledger" }));

test("answer, deny with a reason, follow up, steer and cancel", async () => {
  const ask = calls(call("ask_user", { question: "Which region?", options: ["eu", "us"] }));
  const parts = { solo: [ask, fix, undefined, held({ text: "Never." })] };
  const system = await deploy({
    agents,
    parts,
    model: "anthropic/unpriced",
    env: { ANTHROPIC_API_KEY: "test-key" },
  });
  await system.publish(dispatch("solo", "r"));
  const page = await openConsole(system, "/runs/r");

  await press(page, "eu");
  await inspect(page, "question");
  await press(page, "Answer");
  await page.getByLabel("Reason").fill("Not at night");
  await press(page, "Deny");
  await sees(page.getByRole("region", { name: "Conclusion" }), /eu.*Not at night/);
  await sees(page.getByRole("region", { name: "Budget" }), "unknown");

  await page.getByLabel("Ask a further question").fill("And now?");
  await page.keyboard.press("Control+Enter");
  await sees(page, "Follows r");
  const id = page.url().split("/").at(-1);
  await page.getByLabel("Tell solo something").fill("Hurry");
  await press(page, "Steer");
  await sees(page, "The agent reads it");
  await press(page, "Cancel run");
  await inspect(page, "cancel");
  await press(page, "Keep it going");
  expect((await system.get(id)).finishedAt).toBeUndefined();
  await press(page, "Cancel run");
  await press(page, "Stop the run");
  expect((await system.finished(id)).status).toBe("cancelled");
  await sees(page, "CANCELLED");
  await page.goto("/runs/nothing");
  await sees(page.getByRole("alert"), "nothing");
});

test("a proposal is applied by two people, and a viewer is offered nothing", async () => {
  const tokens = [person("one", ["approver"]), person("two", ["approver"]), person("guest", ["viewer"])];
  const settings = { tokens, approvals: { approvers: { count: 2 } } };
  const system = await deploy({ agents, parts: { solo: [fix] }, settings });
  await system.result("solo", "r", { mode: "propose" });
  const one = await openConsole(system, "/runs/r", { token: "one" });
  await press(one, "Apply…");
  await press(one, "Approve");
  await sees(one, "Approved so far by one.");
  await inspect(one, "two-people");
  expect(await one.getByRole("button", { name: "Approve" }).count()).toBe(0);

  const guest = await openConsole(system, "/", { token: "guest" });
  const pages = {
    [one.url()]: "Deciding needs the role approver in ops",
    "/runs/r": "Not run",
    "/agents/ops/solo": "May invoke",
  };
  for (const [path, text] of Object.entries(pages)) {
    await guest.goto(path);
    await sees(guest, text);
    expect(await guest.getByRole("main").getByRole("button").allTextContents()).toEqual([]);
  }

  expect(linesOf(system.workspace, "ledger")).toEqual([]);
  await press(await openConsole(system, "/approvals", { token: "two" }), "Approve");
  await sees(one, "Conclusion");
  expect(linesOf(system.workspace, "ledger")).toEqual(["x"]);
});

test("load problems are listed, a chosen theme is kept, and one can sign out", async () => {
  const system = await deploy({ spaceFiles: { "agent/broken.md": "---\nid: [\n---\n" } });
  const page = await openConsole(system, "/agents");
  await sees(page, "agent/broken.md");
  await press(page, "admin");
  await inspect(page, "problems");
  await page.getByLabel("Theme").selectOption("Dark");
  await page.reload();
  await press(page, "admin");
  expect(await page.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");
  await page.getByLabel("Theme").selectOption("As the system");
  await press(page, "Sign out");
  await page.locator(".sign-in .card").waitFor();
  await inspect(page, "sign-in");
});

test("a page carries on after the gateway restarts, and shows each event once", async () => {
  const last = held({ text: "All is well." });
  const parts = { solo: [{ text: "Looking.", ...calls(call("bash", { command: "ls" })) }, last] };
  const system = await deploy({ agents, parts });
  await system.publish(dispatch("solo", "r"));
  const page = await openConsole(system, "/runs/r");
  await last.reached;
  await page.getByRole("treeitem", { name: /completed bash/ }).waitFor();

  await system.kill("gateway");
  await sees(page, "What you see may be out of date");
  await sees(page.getByRole("region", { name: "1 agent, 1 call" }), "Reconnecting…");
  await inspect(page, "reconnecting");
  last.release();
  await until(() => system.heard.result.length > 0);
  const args = ["serve", "gateway", "--data", system.data.path, "--port", new URL(page.url()).port];
  start(args, { cwd: system.home, env: { NATS_URL: system.nats.url("gateway") } });

  await sees(page.getByRole("region", { name: "Conclusion" }), "All is well.");
  await sees(page.getByRole("region", { name: "solo" }), "All is well.");
  await expect.poll(() => page.getByText("Reconnecting").count(), { timeout: 20_000 }).toBe(0);
  expect(await page.getByRole("treeitem").count()).toBe(2);
});

test("a hidden tab gives up its stream, and catches up when it is shown", async () => {
  const first = held(calls(call("bash", { command: "ls" })));
  const system = await deploy({ agents, parts: { solo: [first, { text: "All is well." }] } });
  await system.publish(dispatch("solo", "r"));
  const page = await openConsole(system, "/runs/r");
  await sees(page, "1 agent, 0 calls");
  // A headless browser never hides a tab.
  const hide = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);

  await Promise.all([page.waitForEvent("requestfailed", (one) => one.url().endsWith("/events")), hide(true)]);
  first.release();
  await system.finished("r");
  await hide(false);
  await sees(page.getByRole("region", { name: "solo" }), "All is well.");
  expect(await page.getByRole("treeitem").count()).toBe(2);
});
