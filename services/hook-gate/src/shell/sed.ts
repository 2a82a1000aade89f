import type { Conduct } from "./programs/program.ts";

const BETWEEN = /[\s;{}!,]*(?:(?:[\d$~+]|(?<=\/)[IM])[\s;{}!,]*)*/y;
const BRACKETS = /\[\^?\]?(?:\[:[a-z]+:\]|\[(?![:.=])|[^[\]\n])*\]/y;
const PLAIN = /[=dDgGhHlnNpPqQxzF]|[:btT][ \t]*[\w-]*(?=[\s;}]|$)|[#rR][^\n]*|[aic](?:\\.|[^\\\n])*/sy;
const FLAGS = /[gpiImM\d \t]*/y;

function skip(pattern: RegExp, script: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(script) ? pattern.lastIndex : Number.NaN;
}

/** The place after the closing delimiter, or NaN. */
function skipDelimited(
  script: string,
  from: number,
  delimiter: string | undefined,
  isRegex: boolean,
): number {
  for (let at = from; at < script.length; ) {
    if (script[at] === delimiter) return at + 1;
    if (isRegex && script[at] === "[") at = skip(BRACKETS, script, at);
    else at += script[at] === "\\" ? 2 : 1;
  }
  return Number.NaN;
}

/** A script can write with w and run commands with e. What is not understood counts as the latter. */
export function sedConduct(script: string): Conduct {
  let conduct: Conduct = "reads";
  let at = skip(BETWEEN, script, 0);
  while (at < script.length) {
    const [command, next] = [script[at], script[at + 1]];
    if (command === "/") at = skipDelimited(script, at + 1, command, true);
    else if (command === "\\") at = skipDelimited(script, at + 2, next, true);
    else if (command === "s" || command === "y") {
      // The flags w and e are left over, and are then read as the commands that they resemble.
      at = skipDelimited(script, skipDelimited(script, at + 2, next, command === "s"), next, false);
      if (at < script.length) at = skip(FLAGS, script, at);
    } else if (command === "w" || command === "W") {
      conduct = "changes";
      at = skip(/[^\n]*/y, script, at);
    } else at = skip(PLAIN, script, at);
    if (at < script.length) at = skip(BETWEEN, script, at);
  }
  return Number.isNaN(at) ? "hides" : conduct;
}
