import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

/** A page in a Chromium of its own, which ends with the test. The options are those of a Playwright context. */
export async function openPage(options = {}) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  onTestFinished(() => browser.close());
  const context = await browser.newContext(options);
  context.setDefaultTimeout(30_000);
  return context.newPage();
}
