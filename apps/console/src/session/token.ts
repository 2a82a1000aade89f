import { ask, messageOf, problemOf, Refusal } from "./gateway.ts";
import { CALLBACK_PATH, returnFromProvider, showAddress } from "./provider.ts";
import { currentState, type Holder, setState } from "./state.ts";

/** In local storage, which belongs to one port. A cookie would go to every port of the host. */
const KEY = "watchbill.token";

export async function signIn(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token))
    throw new Refusal("That is not a token. Paste it whole, with nothing around it.");
  const holder = await ask<Holder>("/auth/session", { headers: { authorization: `Bearer ${token}` } });
  localStorage.setItem(KEY, token);
  setState({ step: "in", token, holder });
}

export function signOut(): void {
  localStorage.removeItem(KEY);
  setState({ step: "out" });
}

/** A token that has been replaced in the meantime takes nothing with it. */
function drop(token: string, problem: string): void {
  if (localStorage.getItem(KEY) === token) localStorage.removeItem(KEY);
  const state = currentState();
  if (state.step !== "in" || state.token === token) setState({ step: "out", problem });
}

async function resume(token: string | null): Promise<void> {
  if (!token) return setState({ step: "out" });
  await signIn(token).catch((error: unknown) => {
    const stored = localStorage.getItem(KEY);
    // An old link must not shut out a session that is still good.
    if (error instanceof Refusal && stored && stored !== token) void resume(stored);
    else if (error instanceof Refusal) drop(token, error.message);
    else setState({ step: "unreachable", problem: messageOf(error), retry: () => void resume(token) });
  });
}

/** The token in the link that `watchbill up` prints. It leaves the address bar before anything else happens. */
function takeLinkToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) showAddress(location.origin + location.pathname + location.search);
  return token;
}

export function startSession(): void {
  if (location.pathname !== CALLBACK_PATH) void resume(takeLinkToken() ?? localStorage.getItem(KEY));
  else returnFromProvider().then(resume, (error) => setState({ step: "out", problem: messageOf(error) }));

  addEventListener("hashchange", () => {
    const token = takeLinkToken();
    if (token) void resume(token);
  });
  // Every tab follows the one in which somebody signs in or out.
  addEventListener("storage", ({ key }) => {
    if (key === KEY || key === null) void resume(localStorage.getItem(KEY));
  });
}

/** `fetch` with the session's token. A 401 brings up the sign-in page, and leaves the address as it is. */
export async function authorizedFetch(path: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(path, location.origin);
  if (url.origin !== location.origin) throw new Error(`The token is not sent to ${url.origin}.`);
  const state = currentState();
  if (state.step !== "in") throw new Error("Nobody is signed in.");
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${state.token}`);
  const response = await fetch(url, { ...init, headers });
  if (response.status === 401) drop(state.token, await problemOf(response.clone()));
  return response;
}
