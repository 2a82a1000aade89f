import type { Markdown } from "../source/front-matter.ts";
import { BULLET, openingOf, sectionOf } from "../source/headings.ts";
import { Refusal } from "../source/problem.ts";
import { type Parameter, parametersInput } from "./parameters.ts";

const PARAMETER = /^[*`]*([\w-]+)(?![\w-]):?[*`]*\s*(?:\(([^()]*)\))?[*`]*\s*(?:(?:[:–—]|- )\s*(.*))?$/;
/** Other text in the section only introduces the list. */
const LIKE_PARAMETER = /^\s*(\||\*\*|`)|\((string|number|integer|boolean|array|object|required|optional)\b/i;
const EXAMPLE = 'Write each as "- **name** (string, required): what it is".';

function parameterOn(line: string): Record<string, unknown> | undefined {
  const [, name, notes = "", description] = PARAMETER.exec(line.replace(BULLET, "").trim()) ?? [];
  if (!name) return undefined;
  const parameter: Record<string, unknown> = { name, description };
  for (const note of notes.split(",").map((one) => one.replaceAll("`", "").trim())) {
    const fallback = /^default\b:?\s*["']?(.*?)["']?$/i.exec(note)?.[1];
    if (fallback !== undefined)
      parameter.default = /^(true|false)$/.test(fallback) ? fallback === "true" : fallback;
    else if (/^(required|optional)$/i.test(note)) parameter.required = /^r/i.test(note);
    else if (parameter.type) return undefined;
    else if (note) parameter.type = note.toLowerCase();
  }
  return parameter;
}

export function parametersOf({ body, bodyLine }: Markdown): Parameter[] {
  const section = sectionOf(body, /^(parameters|arguments)$/i);
  if (!section) return [];
  const found: { line: number; parameter: Record<string, unknown> }[] = [];
  const lines = section.text.split("\n");
  const margin = lines.find((text) => BULLET.test(text))?.search(/\S/) ?? 0;
  for (const [index, text] of lines.entries()) {
    const line = bodyLine + section.offsetLines + index;
    const last = found.at(-1)?.parameter;
    if (/^\W*(none\W*)?$/i.test(text)) continue;
    if (last && text.search(/\S/) > margin) last.description = `${last.description ?? ""} ${text.trim()}`;
    else if (BULLET.test(text) || LIKE_PARAMETER.test(text)) {
      const parameter = parameterOn(text);
      if (!parameter) throw new Refusal(line, `This parameter cannot be read. ${EXAMPLE}`);
      found.push({ line, parameter });
    }
  }
  const { data, error } = parametersInput.safeParse(found.map(({ parameter }) => parameter));
  if (data) return data;
  const { path = [], message = "" } = error.issues[0] ?? {};
  const line = found[Number(path[0])]?.line ?? bodyLine + section.offsetLines;
  throw new Refusal(line, `Parameters: ${message}. ${EXAMPLE}`);
}

function commandOf({ body, bodyLine }: Markdown): string | undefined {
  const section = sectionOf(body, /^command$/i);
  if (!section) return undefined;
  const text = section.text.trim();
  const code = /^(`{3,}|~{3,})[^\n`]*\n(.*?)\n\1/ms.exec(text)?.[2] ?? /^(`*)([^\n]+?)\1$/.exec(text)?.[2];
  if (code?.trim()) return code.trim();
  throw new Refusal(
    bodyLine + section.offsetLines - 1,
    "The command cannot be found. Put it in a code fence.",
  );
}

interface Headed {
  name?: string;
  description: string;
  command?: string;
}

export function readHeadings(document: Markdown): Headed {
  const { title, summary } = openingOf(document.body);
  const more = sectionOf(document.body, /^description$/i)?.text.trim();
  return {
    name: title,
    description: [summary, more].filter(Boolean).join("\n\n"),
    command: commandOf(document),
  };
}
