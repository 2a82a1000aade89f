export interface Grant {
  role: "viewer" | "dispatcher" | "approver" | "admin";
  /** Absent: every space. */
  spaces?: string[];
}

export interface Holder {
  name: string;
  grants: Grant[];
  traceUrl?: string;
}

type State =
  | { step: "checking" }
  | { step: "unreachable"; problem: string; retry(): void }
  | { step: "out"; problem?: string }
  | { step: "in"; token: string; holder: Holder };

let state: State = { step: "checking" };
const listeners = new Set<() => void>();

export function currentState(): State {
  return state;
}

export function setState(next: State): void {
  state = next;
  for (const listener of listeners) listener();
}

export function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
