import { createContext, type ReactNode, useContext, useMemo, useSyncExternalStore } from "react";
import { Door, SignInPage } from "./sign-in-page.tsx";
import { currentState, type Grant, type Holder, subscribe } from "./state.ts";
import { signOut, startSession } from "./token.ts";

export { authorizedFetch } from "./token.ts";

interface Session {
  name: string;
  grants: Grant[];
  /** The trace in the team's own tracing UI, if the deployment names one. */
  traceUrl(traceId: string): string | undefined;
  signOut(): void;
}

const HolderContext = createContext<Holder | undefined>(undefined);

// As the page loads, so that nothing else sees a token or a code in the address.
startSession();

/** Shows the sign-in page, at whatever address was asked for, until there is a session. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const state = useSyncExternalStore(subscribe, currentState);
  switch (state.step) {
    case "checking":
      return (
        <main className="sign-in">
          <p role="status">Signing in…</p>
        </main>
      );
    case "unreachable":
      return (
        <Door title="Watchbill is not answering" problem={state.problem}>
          <button type="button" className="primary" onClick={state.retry}>
            Try again
          </button>
        </Door>
      );
    case "out":
      return <SignInPage key={state.problem} problem={state.problem} />;
    case "in":
      // The key keeps what one person saw from the next.
      return (
        <HolderContext.Provider key={state.holder.name} value={state.holder}>
          {children}
        </HolderContext.Provider>
      );
  }
}

export function useSession(): Session {
  const holder = useContext(HolderContext);
  if (!holder) throw new Error("useSession needs <SignedIn> above it.");
  return useMemo(() => {
    const traceUrl = (traceId: string): string | undefined =>
      traceId ? holder.traceUrl?.replaceAll("{traceId}", encodeURIComponent(traceId)) : undefined;
    return { name: holder.name, grants: holder.grants, traceUrl, signOut };
  }, [holder]);
}
