import { styleText } from "node:util";
import type { DescMessage, MessageShape } from "@bufbuild/protobuf";
import { publicJson } from "@watchbill/protocol";

/** Control characters, and the ones that reorder or hide text. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Text from models, tools and alerts must not move the cursor or disguise a command, so such characters are spelled out. */
export function plain(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, width: number): string {
  const line = plain(
    text
      .slice(0, 4 * width)
      .replace(/\s+/g, " ")
      .trim(),
  );
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]/u;

/** One line that takes exactly `width` columns. */
export function fit(text: string, width: number): string {
  const characters = [...oneLine(text, 2 * width)];
  const columnsOf = (character = ""): number => (WIDE.test(character) ? 2 : 1);
  let columns = characters.reduce((sum, character) => sum + columnsOf(character), 0);
  const end = columns > width ? "…" : "";
  while (characters.length > 0 && columns + end.length > width) columns -= columnsOf(characters.pop());
  return characters.join("") + end.padEnd(width - columns);
}

/** The columns that a drawing may take. */
export function widthOf({ columns }: NodeJS.WriteStream): number {
  return Math.min(200, Math.max(60, columns || Number.parseInt(process.env.COLUMNS ?? "", 10) || 80));
}

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stderr.isTTY && !process.env.NO_COLOR
    ? styleText(style, text)
    : text;
}

/** Progress and problems go to standard error, which leaves standard output to the answer. */
export function note(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** The escapes of `plain` are valid inside JSON strings too. */
export function printData(data: unknown): void {
  print(plain(JSON.stringify(data)));
}

export function printJson<Desc extends DescMessage>(schema: Desc, message: MessageShape<Desc>): void {
  printData(publicJson(schema, message));
}

export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
