import { ask, Refusal } from "./gateway.ts";

/** Empty if the deployment has none. */
export interface Provider {
  host?: string;
  consoleUrl?: string;
}

export const CALLBACK_PATH = "/signed-in";
/** Kept for this tab alone, so only the tab that began a sign-in can finish it. */
const KEY = "watchbill.sign-in";

/** Only an address of this origin is taken, and the page is not loaded again. */
export function showAddress(address: string): void {
  history.replaceState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export async function leaveForProvider(): Promise<void> {
  const { url, secret } = await ask<{ url: string; secret: string }>("/auth/begin", { method: "POST" });
  sessionStorage.setItem(KEY, JSON.stringify({ secret, from: location.href }));
  location.assign(url);
}

/** Goes back to the page that was asked for, and exchanges the provider's answer for a session token. */
export async function returnFromProvider(): Promise<string> {
  const query = location.search;
  const { secret, from = "/" } = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  sessionStorage.removeItem(KEY);
  showAddress(from);
  if (!secret) throw new Refusal("That sign-in was not begun in this tab. Sign in again.");
  const body = JSON.stringify({ secret, query });
  return (await ask<{ token: string }>("/auth/finish", { method: "POST", body })).token;
}
