// Many agent files are not YAML, because their authors write text after a key without quoting it.
// Such text is quoted here, line for line. Whatever could be read in two ways is left to be refused.
import { fold, restrictionOn } from "./restrictions.ts";
import { parseYaml } from "./yaml.ts";

const KEY = /^["']?([\w-]+)["']?\s*:/;
/** The example dialogues in descriptions start lines like keys. */
const SPEAKER = /^(user|assistant|context|examples?|commentary)$/i;
const NESTED_TEXT = /^(\s*(?:- +)?(?:description|message): +)([^\s"'|>].*)$/;

function keyOf(line: string | undefined): string {
  return fold(KEY.exec(line ?? "")?.[1] ?? "");
}

function entriesOf(yaml: string): string[][] {
  const entries: string[][] = [];
  for (const line of yaml.split("\n")) {
    const last = entries.at(-1);
    const key = keyOf(line);
    if (last && (!key || (keyOf(last[0]) === "description" && SPEAKER.test(key)))) last.push(line);
    else entries.push([line]);
  }
  return entries;
}

function quoteEntry(lines: string[]): string[] {
  const [first = "", ...rest] = lines;
  const [, key = "", value = ""] = /^([\w-]+):\s+(\S.*)$/.exec(first) ?? [];
  const quoted = (text: string): string => `${key}: ${JSON.stringify(text.trim())}`;
  const hasDialogue = rest.some((line) => keyOf(line));
  // YAML reads "{{name}}" as nested maps and "*" as an alias, which is never what was meant.
  if (!/^(\{\{|\*\s*$)/.test(value) && !hasDialogue && !parseYaml(lines.join("\n")).fault) return lines;
  if (!key)
    return lines.map((line) => line.replace(NESTED_TEXT, (_, head, text) => head + JSON.stringify(text)));

  if (fold(key) === "description") {
    if (rest.some(restrictionOn)) return lines;
    const text = [value.replace(/^[|>][+-]?\s*$/, ""), ...rest].join("\n").trim();
    return [quoted(text.replace(/^(["'])(.*)\1$/s, "$2")), ...rest.map(() => "")];
  }
  const isOneLine = rest.every((line) => /^\s*(#|$)/.test(line));
  const isText = /^(name|category|command|probe)$/.test(fold(key)) && !/^["'|>]/.test(value);
  return isOneLine && (isText || value.trim() === "*") ? [quoted(value), ...rest] : lines;
}

export function quoteLooseText(yaml: string): string {
  return entriesOf(yaml).flatMap(quoteEntry).join("\n");
}
