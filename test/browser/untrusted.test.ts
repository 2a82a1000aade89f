import { expect, test } from "vitest";
import { deploy, dispatch } from "../support/deployment.ts";
import { call, calls } from "../support/model.ts";
import { inspect, openConsole, sees } from "./console.ts";

const HOSTILE = `# Report

<script>window.ran = true</script>

<img src="/leak" onerror="window.ran = true"><iframe src="/leak"></iframe><style>body { display: none }</style>

![chart](https://outside.invalid/leak.png) ![own](/leak) ![ref][image]

[script](javascript:window.ran=true) [data](data:text/html,x) [inside](/v1/leak)
[https://bank.example](https://bank.example@outside.invalid/login)

- [x] **checked**

| a | b |
|---|---|
| ${"wide".repeat(80)} | 2 |

[image]: https://outside.invalid/ref.png`;

test("a model's Markdown runs nothing and fetches nothing, and its links show where they go", async () => {
  const system = await deploy({
    parts: { solo: [{ reasoning: `${">".repeat(9000)} deep`, text: HOSTILE }] },
  });
  await system.result("solo", "r");
  const page = await openConsole(system, "/runs/r");
  await sees(page.getByRole("region", { name: "solo" }), "Report");
  const answer = page.getByRole("region", { name: "Conclusion" });

  expect(await page.locator("main :is(script, img, iframe, style)").count()).toBe(0);
  expect(await page.evaluate("window.ran")).toBeUndefined();
  expect(await answer.getByRole("link").allTextContents()).toEqual(["https://bank.example"]);
  const text = await answer.textContent();
  for (const part of [
    "<script>window.ran",
    "https://bank.example (outside.invalid)",
    "image not loaded: chart",
  ])
    expect(text).toContain(part);
  await inspect(page, "markdown");
});

test("an approval shows characters that are invisible or change the direction of text", async () => {
  const command = "rm -r old\u200b # \u202eelif\u00a0\r\u{e0041}";
  const reply = calls(
    call("bash", { command }),
    call("write", { path: "conf", content: "safe\u2066 = no\n" }),
  );
  const parts = { solo: [{ text: "Tidying\u2028up.", ...reply }] };
  const system = await deploy({
    agents: { solo: { tools: ["bash", "write"] } },
    parts,
    files: { conf: "safe = yes\n" },
  });
  await system.publish(dispatch("solo", "r"));
  const page = await openConsole(system, "/approvals");

  await sees(page, "rm -r old⟨U+200B⟩ # ⟨U+202E⟩elif⟨U+00A0⟩⟨U+000D⟩⟨U+E0041⟩");
  await sees(page, "+safe⟨U+2066⟩ = no");
  expect(await page.getByRole("main").textContent()).not.toMatch(/[\p{Cf}\r\u2028]/u);
  await inspect(page, "unseen");
});
