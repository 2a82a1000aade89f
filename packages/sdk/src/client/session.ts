import { readRun, streamEvents, type WaitOptions } from "./events.ts";
import { observe, type SessionState, UNSEEN } from "./observe.ts";
import type { Run, RunEvent } from "./shapes.ts";
import type { Transport } from "./transport.ts";

type Listener = (event: RunEvent) => void;

/** A run, followed from its first event. Its fields are replaced as they change, and never modified. */
export interface Session extends Readonly<SessionState> {
  readonly id: string;
  /** The finished run, whether or not it completed. It rejects only if the run could not be followed. */
  readonly result: Promise<Run>;
  /** Calls the listener after each event, until the function that it returns is called. */
  subscribe(listener: Listener): () => void;
}

export function openSession(transport: Transport, id: string, options: WaitOptions): Session {
  const listeners = new Set<Listener>();
  let seen = UNSEEN;
  const shown = ({ reply: _, ...state } = seen): SessionState => state;

  async function follow(): Promise<Run> {
    for await (const event of streamEvents(transport, id, options)) {
      seen = observe(id, seen, event);
      Object.assign(session, shown());
      for (const listener of [...listeners]) listener(event);
    }
    return readRun(transport, id, options);
  }

  const session: Session = {
    id,
    ...shown(),
    result: follow(),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
  // A caller that only subscribes, and then aborts, must not bring the process down.
  session.result.catch(() => {});
  return session;
}
