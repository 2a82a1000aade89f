import type { AgentChange } from "@watchbill/protocol";
import type { Paging, Plain } from "@watchbill/sdk";
import { oneLine, paint, plain, print, printData, table } from "../terminal/output.ts";
import type { Invocation } from "./invocation.ts";
import { look, noteNextPage } from "./runs.ts";

const CHANGES_SHOWN_MAX = 3;
const COLOURS: Record<string, "green" | "red" | "cyan"> = { "+": "green", "-": "red", "@": "cyan" };

const short = (digest: string): string => digest.slice(0, 12);

function headline({ change, agent, to }: Plain<AgentChange>): string {
  return oneLine(`${change} ${agent}${to ? ` (${short(to)})` : ""}`, 200);
}

export async function listVersions(
  agent: string | undefined,
  { limit, pageToken, ...invocation }: Invocation & Paging,
): Promise<number> {
  const page = await look(invocation, (client) => client.versions({ agent, limit, pageToken }));
  const rows = page.versions.map(({ digest, publishedAt, agents, changes }) => {
    const more = changes.length - CHANGES_SHOWN_MAX;
    const shown = [
      ...changes.slice(0, CHANGES_SHOWN_MAX).map(headline),
      ...(more > 0 ? [`${more} more`] : []),
    ];
    return [short(digest), publishedAt, String(agents), shown.join(", ") || "no agent changed"];
  });
  if (invocation.json) printData(page);
  else
    print(rows.length > 0 ? table([["VERSION", "PUBLISHED", "AGENTS", "CHANGES"], ...rows]) : "No versions.");
  noteNextPage(page.nextPageToken);
  return 0;
}

function describeChange(change: Plain<AgentChange>): string {
  const lines = plain(
    change.diff ?? "\\ Too many agents differ to show them all. Compare this one's digests.",
  )
    .split("\n")
    .map((line) => {
      const colour = COLOURS[line.charAt(0)];
      return colour ? paint(colour, line) : line;
    });
  return [paint("bold", headline(change)), ...lines].join("\n");
}

export async function diffVersions(from: string, to: string, invocation: Invocation): Promise<number> {
  const comparison = await look(invocation, (client) => client.compare(from, to));
  if (invocation.json) printData(comparison);
  else print(comparison.changes.map(describeChange).join("\n\n") || "No agent differs.");
  return 0;
}
