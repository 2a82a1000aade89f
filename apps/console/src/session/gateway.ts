/** The gateway has said no, and would again. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function problemOf(response: Response): Promise<string> {
  const body = (await response.json().catch(() => undefined)) as { error?: { message?: string } } | undefined;
  return body?.error?.message ?? `The gateway answered ${response.status}.`;
}

export async function ask<Answer>(path: string, init: RequestInit = {}): Promise<Answer> {
  const response = await fetch(path, { ...init, signal: AbortSignal.timeout(30_000) }).catch(() => {
    throw new Error("The gateway cannot be reached.");
  });
  if (response.ok) return (await response.json()) as Answer;
  const problem = await problemOf(response);
  throw response.status === 401 || response.status === 403 ? new Refusal(problem) : new Error(problem);
}
