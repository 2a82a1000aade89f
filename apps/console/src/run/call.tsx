import { useQuery } from "@tanstack/react-query";
import type { CallItem } from "@watchbill/sdk/timeline";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { get, path } from "../gateway/request.ts";
import { Arguments, Exact } from "../parts/exact.tsx";
import { runLink } from "../parts/ids.ts";
import { Status, StatusMark } from "../parts/status.tsx";
import { gistOf } from "./rows.ts";

/** A model may write anything in place of an object. */
function Written({ json }: { json: string }): ReactNode {
  try {
    const values: unknown = JSON.parse(json);
    if (values?.constructor === Object) return <Arguments values={values} />;
  } catch {
    // Shown as it was written.
  }
  return (
    <pre>
      <Exact text={json} />
    </pre>
  );
}

function Detail({ call }: { call: CallItem }): ReactNode {
  const { id, verdict, child } = call;
  // Events hold only the two ends of a long text.
  const { data, error } = useQuery({
    queryKey: ["call", id, call.endMs],
    queryFn: () => get<{ arguments: string; result?: string }>(path`/v1/calls/${id}`),
    staleTime: "static",
  });
  const result = data?.result ?? call.result;
  return (
    <div className="stack">
      <Written json={data?.arguments ?? call.arguments} />
      {verdict && (
        <p>
          <Status state={verdict.verdict} /> {verdict.reason} <span className="muted">({verdict.rule})</span>{" "}
          {verdict.decidedBy?.length > 0 && `Decided by ${verdict.decidedBy.join(", ")}.`}
        </p>
      )}
      {result !== undefined && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, so a keyboard must reach it.
        <pre className="output" tabIndex={0}>
          {result || "No output"}
        </pre>
      )}
      {error && <p className="muted">Long text may be cut here. {error.message}</p>}
      <Link href={runLink(id)}>{child ? `Open ${child.name}` : "Link to this call"}</Link>
    </div>
  );
}

export function Call({ call, chosen }: { call: CallItem; chosen: boolean }): ReactNode {
  const [opened, setOpened] = useState(chosen);
  return (
    <details
      id={call.child ? undefined : `at-${call.id}`}
      className="call"
      open={chosen}
      onToggle={({ currentTarget }) => setOpened(currentTarget.open)}
    >
      <summary className="clip">
        <StatusMark state={call.state} /> <strong>{call.tool}</strong> {gistOf(call)}
      </summary>
      {(opened || chosen) && <Detail call={call} />}
    </details>
  );
}
