import { oneLine, plain } from "../terminal/output.ts";

// Others' text goes only inside code, where Markdown makes no link, image or HTML of it.

function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** Renderers disagree about a pipe inside code in a table, so pipes stand between spans. */
export function code(text: string, width = 200): string {
  return oneLine(text, width)
    .split("|")
    .map((piece) => {
      const ticks = ticksAround(piece, 1);
      const pad = ticks.length > 1 || piece.endsWith("\\") ? " " : "";
      return piece && ticks + pad + piece + pad + ticks;
    })
    .join("\\|");
}

export function fence(text: string, language: "text" | "json" | "diff" = "text"): string {
  const ticks = ticksAround(text, 3);
  return `${ticks}${language}\n${plain(text).replace(/\n$/, "")}\n${ticks}`;
}

/** A fence does not wrap, so long lines are broken at spaces. */
export function prose(text: string): string {
  return fence(
    text.replace(/^.{101,}$/gm, (line) => line.replace(/(.{1,100})(?: |$)|([^ ]+) ?/g, "$1$2\n").trimEnd()),
  );
}

/** The cells are Markdown already. */
export function grid(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
