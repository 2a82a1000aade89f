import { once } from "node:events";
import { createServer, request } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { start, until } from "../support/command.ts";
import { deploy } from "../support/deployment.ts";
import { scratch } from "../support/folders.ts";
import { startProvider } from "../support/oidc.ts";
import { openPage } from "./support.ts";

const PROBE = `
  import { createRoot } from "react-dom/client";
  import { authorizedFetch, SignedIn, useSession } from "./session/index.tsx";
  function Probe() {
    const { name, grants, traceUrl, signOut } = useSession();
    return <>
      <output>{[name, ...grants.map(({ role }) => role), traceUrl("abc")].join(" ").trim()}</output>
      <button onClick={() => authorizedFetch("/v1/freezes")}>Fetch</button>
      <button onClick={signOut}>Sign out</button>
    </>;
  }
  createRoot(document.getElementById("root")).render(<SignedIn><Probe /></SignedIn>);`;

/** The gateway's own shell and headers, around a page that shows nothing but the session. */
async function openProbe() {
  const resolveDir = fileURLToPath(new URL("../../apps/console/src", import.meta.url));
  const { outputFiles } = await build({
    stdin: { contents: PROBE, loader: "tsx", resolveDir },
    ...{ bundle: true, write: false, format: "esm", jsx: "automatic", loader: { ".css": "empty" } },
  });
  const page = await openPage();
  const script = { contentType: "text/javascript", body: outputFiles[0].text };
  await page.context().route("**/assets/main-*.js", (route) => route.fulfill(script));
  return page;
}

const press = (page, name) => page.getByRole("button", { name }).click();
const holder = (page) => page.locator("output").textContent();
const says = (page, text) => page.getByRole("alert").filter({ hasText: text }).waitFor();

const people = {
  ada: { email: "Ada@example.com", email_verified: true, groups: ["sre"] },
  bob: { email: "bob@example.com", email_verified: true, groups: ["sales"] },
  eve: { email: "ada@example.com", email_verified: false, groups: ["sre"] },
};

/** Two gateways behind one address. Only the second is asked to finish a sign-in. */
async function deployment({ client = { id: "console", secretVariable: "SECRET" }, ...options } = {}) {
  const balancer = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const gateway = system.live("gateway")[url === "/auth/finish" ? 1 : 0];
    const onward = request(gateway.url + url, { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  });
  await once(balancer.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => balancer.close().closeAllConnections());
  const url = `http://127.0.0.1:${balancer.address().port}`;
  const provider = await startProvider({ consoleUrl: url, people, ...options });
  const settings = {
    oidc: { issuer: provider.issuer, client },
    console: { url, traceUrl: "https://jaeger.example.com/trace/{traceId}" },
    groups: { sre: ["approver"] },
  };
  const system = await deploy({
    services: ["gateway", "gateway"],
    settings,
    env: { SECRET: "console-secret" },
  });
  const page = await openProbe();
  async function logIn(account) {
    await page.context().clearCookies();
    await press(page, "Continue with");
    await page.getByLabel("Account").fill(account);
    await press(page, "Log in");
  }
  return { url, page, provider, logIn };
}

test("the link that `up` prints signs every tab in, and leaves the address bar", async () => {
  const up = start(["up", "--port", "0", "--data", "data", "--json"], { cwd: scratch({}) });
  await until(() => up.stdout.includes("\n"));
  const { consoleUrl, httpUrl, token } = JSON.parse(up.stdout);
  const page = await openProbe();
  await page.goto(consoleUrl);
  expect(await holder(page)).toBe("admin admin");
  expect(page.url()).toBe(`${httpUrl}/`);
  expect(await page.context().cookies()).toEqual([]);

  const other = await page.context().newPage();
  await other.goto(`${httpUrl}/runs/a?tab=plan`);
  expect(await holder(other)).toBe("admin admin");
  await press(page, "Sign out");
  for (const [pasted, problem] of [
    ["wrong", "Nobody holds that token"],
    ["“quoted”", "not a token"],
    [` ${token} `],
  ]) {
    await other.getByLabel("Token").fill(pasted);
    await press(other, "Sign in");
    if (problem) await says(other, problem);
  }
  expect([await holder(page), await holder(other)]).toEqual(["admin admin", "admin admin"]);
  expect(other.url()).toBe(`${httpUrl}/runs/a?tab=plan`);
  up.child.kill();
  await up.exited;
});

test.each([
  ["a client with a secret, and claims from userinfo", {}],
  ["a public client, and claims in the ID token", { client: { id: "public" }, conformIdTokenClaims: false }],
])("%s: a sign-in ends at the link where it began, and so does the next after a 401", async (_, options) => {
  const { url, page, logIn } = await deployment(options);
  const ADA = "ada@example.com approver https://jaeger.example.com/trace/abc";
  const link = `${url}//elsewhere.example/runs/a?tab=plan#call`;
  await page.goto(link);
  await logIn("ada");
  expect([await holder(page), page.url()]).toEqual([ADA, link]);

  await page.route("**/v1/freezes", (route) => route.continue({ headers: { authorization: "Bearer wbs_" } }));
  await press(page, "Fetch");
  await says(page, "Sign in again");
  await logIn("ada");
  expect([await holder(page), page.url()]).toEqual([ADA, link]);
});

test("a sign-in that fails says why, and leaves no session", async () => {
  const { url, page, provider, logIn } = await deployment();
  await page.goto(`${url}/approvals`);
  provider.isDown = true;
  await press(page, "Continue with");
  await says(page, "cannot be reached");
  provider.isDown = false;

  await press(page, "Continue with");
  await page.getByRole("link", { name: "Cancel" }).click();
  await says(page, "refused the sign-in: access_denied");
  await logIn("eve");
  await says(page, "no verified email");
  const finishing = page.waitForRequest("**/auth/finish");
  await logIn("bob");
  await says(page, "bob@example.com is signed in but has no role");
  expect(page.url()).toBe(`${url}/approvals`);

  const { secret, query } = (await finishing).postDataJSON();
  for (const [data, problem] of [
    [{ secret, query }, "refused the sign-in"],
    [{ secret: "x".repeat(43), query }, "could not be completed"],
  ]) {
    const again = await page.request.post(`${url}/auth/finish`, { data });
    expect([again.status(), await again.text()]).toEqual([401, expect.stringContaining(problem)]);
  }
  await page.goto(`${url}/signed-in${query}`);
  await says(page, "not begun in this tab");
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
});
