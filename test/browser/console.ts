import { createHash } from "node:crypto";
import { join } from "node:path";
import axe from "axe-core";
import { expect, onTestFinished } from "vitest";
import { openPage } from "./support.ts";

const SIZES = { wide: { width: 1280, height: 860 }, narrow: { width: 390, height: 800 } };

/** A static token for `watchbill.yaml`, whose secret is its name. */
export const person = (name, roles) => ({
  name,
  roles,
  sha256: createHash("sha256").update(name).digest("hex"),
});

export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const sees = (within, text) => within.getByText(text).first().waitFor();

/** Signs in at a path. The test fails if the page throws, breaks its security policy or asks another origin for anything. */
export async function openConsole(
  system,
  path,
  { token = system.data.secret("token"), url = system.live("gateway")[0].url } = {},
) {
  const page = await openPage({ baseURL: url, viewport: SIZES.wide });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  await page.context().route(
    (asked) => asked.origin !== url,
    (route) => {
      faults.push(route.request().url());
      return route.abort();
    },
  );
  onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(`${path}#token=${token}`);
  await page.getByRole("navigation").waitFor();
  return page;
}

/** Checks the page in both themes and at both widths. SCREENSHOTS names a folder for pictures of them. */
export async function inspect(page, name) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  for (const size of ["narrow", "wide"]) {
    await page.setViewportSize(SIZES[size]);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const serious = violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      const view = `${name}-${size}-${colorScheme}`;
      expect.soft(serious, view).toEqual([]);
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), view).toBe(SIZES[size].width);
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${view}.png`), fullPage: true });
    }
  }
}
