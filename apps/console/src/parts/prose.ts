/** A reply without the marks that make its plan, which is shown as a list. A plan that is still being written stays. */
export function proseOf(text: string): string {
  const [start, end] = [text.indexOf("<plan>"), text.indexOf("</plan>")];
  const rest = start >= 0 && end > start ? text.slice(0, start) + text.slice(end + "</plan>".length) : text;
  return rest.replace(/\[STEP \d+ (START|DONE|FAILED)\]\s?/gi, "").trim();
}
