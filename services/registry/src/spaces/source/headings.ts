interface Heading {
  /** The offset of its line, and of the text after it. */
  start: number;
  end: number;
  level: number;
  title: string;
}

export interface Section {
  /** Up to the next heading of the same rank. */
  text: string;
  /** Up to the end of the file, or to the heading `until` if that comes later. */
  rest(until: RegExp): string;
  /** How many lines of the body come before the text. */
  offsetLines: number;
}

/** A "#" inside a code fence is a comment. */
function headingsOf(body: string): Heading[] {
  const headings: Heading[] = [];
  let [start, fence] = [0, ""];
  for (const line of body.split("\n")) {
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    const [, hashes = "", title = ""] = /^ {0,3}(#{1,6})\s(.{1,200})$/.exec(line) ?? [];
    const end = start + line.length + 1;
    if (mark) fence = !fence ? mark : mark.startsWith(fence) ? "" : fence;
    else if (hashes && !fence)
      headings.push({ start, end, level: hashes.length, title: title.replace(/^[\s*`]+|[\s*`:#]+$/g, "") });
    start = end;
  }
  return headings;
}

/** The top heading, and the text between it and the next one. */
export function openingOf(body: string): { title?: string; summary: string } {
  const [first, second] = headingsOf(body);
  if (first?.level !== 1) return { summary: body.slice(0, first?.start).trim() };
  return { title: first.title, summary: body.slice(first.end, second?.start).trim() };
}

export function sectionOf(body: string, title: RegExp): Section | undefined {
  const headings = headingsOf(body);
  const found = headings.find((heading) => title.test(heading.title));
  if (!found) return undefined;
  const later = headings.filter(({ start, level }) => start > found.start && level <= found.level);
  return {
    text: body.slice(found.end, later[0]?.start),
    rest: (until) => body.slice(found.end, later.find((heading) => until.test(heading.title))?.start),
    offsetLines: body.slice(0, found.start).split("\n").length,
  };
}

export const BULLET = /^\s*(?:[-*+•–]|\d+[.)])\s+/;
