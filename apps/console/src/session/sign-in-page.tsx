import { type ReactNode, useEffect, useState } from "react";
import { ask, messageOf } from "./gateway.ts";
import { leaveForProvider, type Provider } from "./provider.ts";
import { signIn } from "./token.ts";
import "./sign-in.css";

export function Door({
  title,
  problem,
  children,
}: {
  title: string;
  problem?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <main className="sign-in">
      <div className="card">
        <h1>{title}</h1>
        {problem && <p role="alert">{problem}</p>}
        {children}
      </div>
    </main>
  );
}

export function SignInPage({ problem }: { problem?: string }): ReactNode {
  const [provider, setProvider] = useState<Provider>({});
  const [token, setToken] = useState("");
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    ask<Provider>("/auth/provider").then(setProvider, (error) => setFailure(messageOf(error)));
  }, []);

  function attempt(work: () => Promise<void>): void {
    setBusy(true);
    work()
      .catch((error) => setFailure(messageOf(error)))
      .finally(() => setBusy(false));
  }

  const { host, consoleUrl } = provider;
  return (
    <Door title="Sign in to Watchbill" problem={failure ?? problem}>
      {consoleUrl === location.origin && (
        <button type="button" className="primary" disabled={isBusy} onClick={() => attempt(leaveForProvider)}>
          Continue with {host}
        </button>
      )}
      {consoleUrl && consoleUrl !== location.origin && (
        <p>
          To sign in with {host}, go to{" "}
          <a href={consoleUrl + location.pathname + location.search}>{consoleUrl}</a>.
        </p>
      )}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          attempt(() => signIn(token.trim()));
        }}
      >
        <label htmlFor="token">Token</label>
        <input
          id="token"
          type="password"
          autoComplete="off"
          required
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
        <button type="submit" className={host ? undefined : "primary"} disabled={isBusy}>
          Sign in
        </button>
      </form>
      {!host && (
        <p>
          <code>watchbill up</code> prints a token, and a link that signs you in.
        </p>
      )}
    </Door>
  );
}
