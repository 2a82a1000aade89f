import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useApprovals } from "../gateway/queries.ts";
import { Refusal } from "../gateway/request.ts";
import { useSession } from "../session/index.tsx";
import { ThemeChoice } from "./theme.tsx";
import { useWaitingCount } from "./waiting.ts";

function Tab({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const [location] = useLocation();
  const current = (location === "/" ? "/runs" : location).startsWith(href);
  return (
    <Link href={href} aria-current={current ? "page" : undefined}>
      {children}
    </Link>
  );
}

export function Header(): ReactNode {
  const { name, signOut } = useSession();
  const count = useWaitingCount();
  const { error } = useApprovals();
  return (
    <header className="top">
      <a className="skip" href="#page">
        Skip to the page
      </a>
      <div className="bar">
        <strong className="brand">Watchbill</strong>
        <nav aria-label="Pages">
          <Tab href="/runs">Runs</Tab>
          <Tab href="/approvals">Approvals {count > 0 && <span className="count">{count}</span>}</Tab>
          <Tab href="/agents">Agents</Tab>
        </nav>
        <button type="button" className="account" popoverTarget="account">
          {name}
        </button>
        <div id="account" popover="auto">
          <div className="card">
            <p>Signed in as {name}</p>
            <ThemeChoice />
            <button type="button" onClick={() => signOut()}>
              Sign out
            </button>
          </div>
        </div>
      </div>
      <div role="status">
        {error && (
          <p className="offline">
            {error.message} {!(error instanceof Refusal) && "Reconnecting… What you see may be out of date."}
          </p>
        )}
      </div>
    </header>
  );
}
