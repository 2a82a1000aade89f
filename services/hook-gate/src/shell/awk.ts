import type { Conduct } from "./programs/program.ts";

const TOKEN = /"(?:\\.|[^"\\\n])*"|#[^\n]*|\\\n|[ \t]+|[A-Za-z_]\w*|[\d.]+|\|\||&&|\+\+|--|>=|./sy;
/** Each character can be matched in only one way, or an unclosed one would take exponential time. */
const REGEX =
  /\/(?:\\.|\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:[a-z]+:\]|\\.|\[(?!:)|[^[\]\\\n])*\]|[^[/\\\n])*\//y;
/** After one of these a slash divides. Anywhere else it opens a regular expression. */
const ENDS_VALUE = /^(?!(print|printf|return|case|do|else|exit|in)$)([\w.")\]]|\/.|\+\+|--)/s;
const CONTINUES_LINE = /^(,|&&|\|\||\?|:)$/;

/** A program can run commands with system() and |, load code with @, and write with print >. */
export function awkConduct(program: string): Conduct {
  // Looked for in strings too, because awks disagree about where some of those end.
  if (/system[\s\\]*\(/.test(program)) return "hides";
  let conduct: Conduct = "reads";
  let previous = "";
  let depth = 0;
  let printDepth: number | undefined;
  for (let at = 0; at < program.length; ) {
    const pattern = program[at] === "/" && !ENDS_VALUE.test(previous) ? REGEX : TOKEN;
    pattern.lastIndex = at;
    const token = pattern.exec(program)?.[0];
    if (!token || token === "|" || token === "@" || token === '"') return "hides";
    at += token.length;
    if (/^[ \t#\\]/.test(token) || (token === "\n" && CONTINUES_LINE.test(previous))) continue;
    if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (token === "print" || token === "printf") printDepth = depth;
    else if (token === ";" || token === "}" || token === "\n") printDepth = undefined;
    else if (
      token === ">" &&
      depth === printDepth &&
      !/^ *"\/dev\/std(err|out)" *[;}\n]/.test(program.slice(at))
    )
      conduct = "changes";
    previous = token;
  }
  return conduct;
}
