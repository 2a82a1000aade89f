import type { Run } from "@watchbill/sdk";
import type { ReactNode } from "react";
import { Diff } from "../parts/exact.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { proseOf } from "../parts/prose.ts";

export function Conclusion({ run, children }: { run: Run; children: ReactNode }): ReactNode {
  const { status, error, output, patch, finishedAt } = run;
  const text = proseOf(run.text);
  return (
    <section className="card" aria-labelledby="conclusion">
      <h2 id="conclusion">{status === "completed" ? "Conclusion" : "Findings so far"}</h2>
      {error && (
        <p className={status === "failed" ? "notice bad" : "notice"}>
          {error.message} <code>{error.code}</code>
        </p>
      )}
      {text && <Markdown text={text} />}
      {output !== undefined && <pre>{JSON.stringify(output, null, 2)}</pre>}
      {!text && output === undefined && (
        <p className="muted">
          {!finishedAt ? "Nothing yet." : run.applies ? "The call printed nothing." : "It gave no answer."}
        </p>
      )}
      {patch && (
        <details>
          <summary>Changes to the workspace</summary>
          <Diff text={patch} />
        </details>
      )}
      {children}
    </section>
  );
}
