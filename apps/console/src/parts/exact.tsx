import type { ReactNode } from "react";

/** All that has no ink or moves other text, but for a plain space, a tab and a newline. */
const UNSEEN = /((?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

export function reveal(text: string): string {
  return text.replace(new RegExp(UNSEEN, "gu"), codeOf);
}

function codeOf(character: string): string {
  return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
}

/** Text on which a decision rests: every character shows, in the order in which a program reads it. */
export function Exact({ text }: { text: string }): ReactNode {
  const parts = text.split(UNSEEN);
  return (
    <span className="exact">
      {parts.map((part, place) => (place % 2 ? <mark key={place}>{codeOf(part)}</mark> : part))}
    </span>
  );
}

export function Arguments({ values }: { values: object | undefined }): ReactNode {
  const entries = Object.entries(values ?? {});
  if (entries.length === 0) return <p className="muted">No arguments</p>;
  return (
    <dl className="arguments">
      {entries.map(([name, value]) => (
        <div key={name}>
          <dt>
            <Exact text={name} />
          </dt>
          <dd>
            <Exact text={typeof value === "string" && value ? value : JSON.stringify(value, null, 2)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

export function Diff({ text }: { text: string }): ReactNode {
  return (
    <pre className="diff">
      {text.split(/(?<=\n)/).map((line, place) => (
        <span key={place} className={LINE_KINDS[line.charAt(0)]}>
          <Exact text={line} />
        </span>
      ))}
    </pre>
  );
}
