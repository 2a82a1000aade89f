import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { AgentsPage } from "../agents/page.tsx";
import { ApprovalsPage } from "../approvals/page.tsx";
import { createQueries } from "../gateway/queries.ts";
import { rootOf } from "../parts/ids.ts";
import { Boundary, Empty } from "../parts/states.tsx";
import { RunPage } from "../run/page.tsx";
import { RunsPage } from "../runs/page.tsx";
import { Header } from "./header.tsx";

function Page(): ReactNode {
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, []);
  return (
    <main id="page" ref={main} tabIndex={-1}>
      <Boundary fallback={<Empty title="This page could not be drawn">Reload it to try again.</Empty>}>
        <Switch>
          <Route path="/" component={RunsPage} />
          <Route path="/runs" component={RunsPage} />
          <Route path="/runs/:id">{({ id }) => <RunPage focusId={id} />}</Route>
          <Route path="/approvals" component={ApprovalsPage} />
          <Route path="/agents" component={AgentsPage} />
          <Route path="/agents/:space/:id" component={AgentsPage} />
          <Route>
            <Empty title="There is no such page">
              <Link href="/runs">See the runs</Link>
            </Empty>
          </Route>
        </Switch>
      </Boundary>
    </main>
  );
}

export function Console(): ReactNode {
  // Made here, so that what one person has read is gone when the next signs in.
  const [queries] = useState(createQueries);
  const [location] = useLocation();
  return (
    <QueryClientProvider client={queries}>
      <Header />
      {/* Moving within one tree keeps the page. */}
      <Page key={rootOf(location)} />
    </QueryClientProvider>
  );
}
