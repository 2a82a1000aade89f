import type { ReactNode } from "react";

/** Each tone has a shape too, for those who cannot tell the colours apart. */
const TONES = {
  good: { mark: "✓", states: ["completed", "verified", "approved", "allow"] },
  live: { mark: "●", states: ["running", "in_progress"] },
  wait: { mark: "◆", states: ["waiting", "proposed", "held", "ask", "warning"] },
  bad: { mark: "✕", states: ["failed", "denied", "deny", "expired", "error"] },
  doubt: { mark: "?", states: ["uncertain"] },
};

function toneOf(state: string): { tone: string; mark: string } {
  const found = Object.entries(TONES).find(([, { states }]) => states.includes(state));
  return found ? { tone: found[0], mark: found[1].mark } : { tone: "idle", mark: "○" };
}

export function Status({ state }: { state: string }): ReactNode {
  const { tone, mark } = toneOf(state);
  return (
    <span className={`status ${tone}`}>
      <span aria-hidden>{mark}</span> {state.replace("_", " ")}
    </span>
  );
}

export function StatusMark({ state }: { state: string }): ReactNode {
  const { tone, mark } = toneOf(state);
  const name = state.replace("_", " ");
  return (
    <span className={`mark ${tone}`} role="img" aria-label={name} title={name}>
      {mark}
    </span>
  );
}
