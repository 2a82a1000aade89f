/** What a caller may name a run. It has no "~", so it can never collide with a derived id. */
export const ROOT_ID = /^[A-Za-z0-9_-]{1,128}$/;

const ANY_ID = /^[A-Za-z0-9_-]{1,128}(~\d{1,6}-\d{1,4}){0,33}$/;

/** True for the id of a run or call. Only such text may become part of a subject or a path. */
export function isId(text: string): boolean {
  return ANY_ID.test(text);
}

/** The id of a call, of its approval, and of the child that it starts. */
export function callId(runId: string, turn: number, index: number): string {
  return `${runId}~${turn}-${index}`;
}

/** The run that made this call or started this child. */
export function parentOf(id: string): string | undefined {
  const cut = id.lastIndexOf("~");
  return cut < 0 ? undefined : id.slice(0, cut);
}

export function rootOf(id: string): string {
  const cut = id.indexOf("~");
  return cut < 0 ? id : id.slice(0, cut);
}

export function isWithin(id: string, runId: string): boolean {
  return id === runId || id.startsWith(`${runId}~`);
}

/** The start time is part of it, so a run whose id is used again does not inherit files. */
export function workspaceId(rootId: string, startedMs: number): string {
  return `${rootId}.${startedMs}`;
}

export function workspaceOwner(id: string): string | undefined {
  return /^([A-Za-z0-9_-]{1,128})\.\d{1,16}$/.exec(id)?.[1];
}

export function qualifiedName(agent: { space: string; id: string }): string {
  return `${agent.space}/${agent.id}`;
}

export function splitName(qualified: string): { space: string; id: string } {
  const cut = qualified.indexOf("/");
  return { space: qualified.slice(0, Math.max(cut, 0)), id: qualified.slice(cut + 1) };
}
