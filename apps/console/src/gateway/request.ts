import { authorizedFetch } from "../session/index.tsx";

const TIMEOUT_MS = 20_000;

/** The gateway answered, and asking again would not help. */
export class Refusal extends Error {}

export async function send(path: string, init: RequestInit): Promise<Response> {
  const response = await authorizedFetch(path, init).catch((cause) => {
    throw new Error("The gateway did not answer.", { cause });
  });
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The gateway answered with status ${response.status}.`;
  throw response.status < 500 && response.status !== 429 ? new Refusal(message) : new Error(message);
}

export async function get<Answer>(path: string): Promise<Answer> {
  return (await send(path, { signal: AbortSignal.timeout(TIMEOUT_MS) })).json();
}

export async function post<Answer>(path: string, body: object = {}): Promise<Answer> {
  const init = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  return (await send(path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) })).json();
}

/** A path whose values cannot leave their segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
