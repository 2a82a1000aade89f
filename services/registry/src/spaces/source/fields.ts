import { messageOf } from "@watchbill/protocol";
import { type Document, isMap, isNode, isScalar, isSeq } from "yaml";
import { z } from "zod";
import { quoteLooseText } from "./lenient-yaml.ts";
import { Refusal, type Report } from "./problem.ts";
import { fold } from "./restrictions.ts";
import { parseYaml } from "./yaml.ts";

const CHARACTERS_MAX = 32 * 1024;
const ALIASES_MAX = 100;

/** Keys and list positions, from the top down. */
export type Path = readonly PropertyKey[];

/** The keys of one file, and the means to complain about one at its line. */
export interface Fields {
  values: Record<string, unknown>;
  warn(path: Path, message: string): void;
  refusal(path: Path, message: string): Refusal;
}

/** Where the deepest existing part of a path starts. */
function offsetOf(node: unknown, [step, ...rest]: Path): number | undefined {
  if (step === undefined) return undefined;
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return offsetOf(item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  if (!isMap(node)) return undefined;
  const pair = node.items.find(({ key }) => isScalar(key) && fold(String(key.value)) === fold(String(step)));
  return offsetOf(pair?.value, rest) ?? (isNode(pair?.key) ? pair.key.range?.[0] : undefined);
}

function valuesOf(document: Document, line: number): Record<string, unknown> {
  try {
    // The round trip refuses an alias that contains itself.
    return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: ALIASES_MAX }) ?? {}));
  } catch (error) {
    const cause = messageOf(error).split("\n")[0];
    throw new Refusal(
      line,
      `The YAML's aliases cannot be expanded (${cause}). Quote text that starts with "*", or write the values out.`,
    );
  }
}

/** `firstLine` is the line of the file on which the YAML starts. */
export function parseFields(yaml: string, firstLine: number, report: Report): Fields {
  if (yaml.length > CHARACTERS_MAX)
    throw new Refusal(firstLine, `The YAML is longer than ${CHARACTERS_MAX} characters. Shorten it.`);
  const strict = parseYaml(yaml);
  const isLoose = strict.fault || /^[\w-]+: +(\{\{|\* *$)/m.test(yaml);
  const { document, lines, fault } = isLoose ? parseYaml(quoteLooseText(yaml)) : strict;
  const lineAt = (offset = 0): number => firstLine - 1 + lines.linePos(offset).line;
  const pasted = fault ? yaml.split("\n").findIndex((line) => /^[ \w:-]*\u00a0/.test(line)) : -1;
  if (pasted >= 0)
    throw new Refusal(
      firstLine + pasted,
      "YAML does not take a no-break space (U+00A0) as a space. Retype it.",
    );
  if (fault)
    throw new Refusal(
      Math.min(lineAt(fault.pos[0]), firstLine - 1 + yaml.trimEnd().split("\n").length),
      `This is not valid YAML: ${fault.message}. Check the indentation and brackets, and put text in quotes.`,
    );
  const values = valuesOf(document, firstLine);
  if (typeof values !== "object" || Array.isArray(values))
    throw new Refusal(firstLine, 'The YAML has no keys. Write one "key: value" on each line.');

  const lineOf = (path: Path): number => lineAt(offsetOf(document.contents, path));
  const about = (path: Path, message: string): string =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
  return {
    values,
    warn: (path, message) => report("warning", lineOf(path), about(path, message)),
    refusal: (path, message) => new Refusal(lineOf(path), about(path, message)),
  };
}
