import { type ReactNode, useEffect, useRef } from "react";
import { useSearchParams } from "wouter";

const STATUSES = ["waiting", "running", "queued", "completed", "failed", "cancelled"];

/** Those that only a link sets. */
const LINKED = ["agent", "label", "since", "until"];

export const FILTERS = ["search", "status", ...LINKED];

/** They live in the address, so a filtered list can be shared. */
export function Filters(): ReactNode {
  const [params, setParams] = useSearchParams();
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target === field.current) return;
      event.preventDefault();
      field.current?.focus();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  function set(name: string, values: string[]): void {
    const others = [...params].filter(([key]) => key !== name);
    setParams([...others, ...values.filter(Boolean).map((value) => [name, value])], { replace: true });
  }

  const chosen = params.getAll("status");
  return (
    <search className="filters">
      <input
        ref={field}
        type="search"
        aria-label="Search runs"
        aria-keyshortcuts="/"
        placeholder="Search by title, id, agent or label"
        value={params.get("search") ?? ""}
        onChange={({ target }) => set("search", [target.value])}
      />
      <div className="line">
        {STATUSES.map((status) => {
          const on = chosen.includes(status);
          const toggled = on ? chosen.filter((one) => one !== status) : [...chosen, status];
          return (
            <button
              key={status}
              type="button"
              className="chip"
              aria-pressed={on}
              onClick={() => set("status", toggled)}
            >
              {status}
            </button>
          );
        })}
        {[...params]
          .filter(([name]) => LINKED.includes(name))
          .map(([name, value]) => (
            <button
              key={name + value}
              type="button"
              className="chip"
              aria-pressed
              onClick={() => set(name, [])}
            >
              {name}: {value} <span aria-hidden>✕</span>
            </button>
          ))}
      </div>
    </search>
  );
}
