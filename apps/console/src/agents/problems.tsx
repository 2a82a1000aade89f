import type { ReactNode } from "react";
import { usePolled } from "../gateway/queries.ts";
import { counted } from "../parts/format.ts";
import { Status } from "../parts/status.tsx";

interface Problem {
  file: string;
  line?: number;
  severity: string;
  message: string;
}

export function Problems(): ReactNode {
  const { data, error } = usePolled<{ problems: Problem[] }>("/v1/problems", 10_000);
  if (!data && error) return <p className="muted">Load problems are not shown. {error.message}</p>;
  if (!data?.problems.length) return null;
  return (
    <details className="card" open={data.problems.some(({ severity }) => severity === "error")}>
      <summary>{counted(data.problems.length, "problem")} in loading the spaces</summary>
      <ul className="stack">
        {data.problems.map(({ file, line, severity, message }) => (
          <li key={`${file} ${line} ${message}`}>
            <p className="line">
              <Status state={severity} />
              <code>{line ? `${file}:${line}` : file}</code>
            </p>
            <p>{message}</p>
          </li>
        ))}
      </ul>
    </details>
  );
}
