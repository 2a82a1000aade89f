import { type Fields, parseFields } from "./fields.ts";
import { Refusal, type Report } from "./problem.ts";
import { restrictionOn } from "./restrictions.ts";

export interface Markdown {
  fileName: string;
  fields: Fields;
  body: string;
  /** The line of the file on which the body starts. */
  bodyLine: number;
}

const FENCE = /^---+\s*$/;

/** Where front matter that was opened late or closed early would have left its keys. */
function strayLines(body: string[], hasFrontMatter: boolean): string[] {
  const start = body.findIndex((line) => line.trim() !== "");
  const end = body.findIndex(
    (line, at) => line.startsWith("```") || (hasFrontMatter && at > start && line.trim() === ""),
  );
  return end < 0 ? body : body.slice(0, end);
}

export function splitMarkdown(fileName: string, text: string, report: Report): Markdown {
  const lines = text.split("\n");
  const open = lines.findIndex((line) => line.trim() !== "");
  const first = lines[open]?.trim() ?? "";
  const opens = FENCE.test(first) || /^---\s*(ya?ml|#.*)$/i.test(first);
  if (!opens && /^(---|\+\+\+)/.test(first))
    throw new Refusal(open + 1, 'Front matter must be YAML. Open it with a line that has only "---".');
  const close = opens ? lines.findIndex((line, at) => at > open && (FENCE.test(line) || line === "...")) : -1;
  if (opens && close < 0)
    throw new Refusal(open + 1, 'The front matter is never closed. End it with a line that has only "---".');

  const body = lines.slice(close + 1);
  const yaml = opens ? lines.slice(open + 1, close).join("\n") : "";
  return {
    fileName,
    fields: parseFields(`${yaml}\n`, opens ? open + 2 : 1, report),
    body: body.join("\n"),
    bodyLine: close + 2,
  };
}

/** For a file whose keys can restrict, and so must not be taken for prose. */
export function parseMarkdown(fileName: string, text: string, report: Report): Markdown {
  const document = splitMarkdown(fileName, text, report);
  for (const [at, line] of strayLines(document.body.split("\n"), document.bodyLine > 1).entries()) {
    // A capital letter or a bullet marks prose, such as "Tools: use them sparingly".
    const key = /^\s*[a-z]/.test(line) && restrictionOn(line);
    if (key)
      throw new Refusal(
        document.bodyLine + at,
        `"${key}" is outside the front matter, where it would restrict nothing. ` +
          'Move it between two "---" lines at the very top, or reword it.',
      );
  }
  return document;
}
