/** A reply without the plan and markers that are shown as a list. Code is left whole. */
export function proseOf(text: string): string {
  const tidy = (prose: string): string =>
    prose
      .replace(/^<plan>\s*\d[\s\S]{0,20000}?<\/plan>/m, "")
      .replace(/(?<![`"'])\[STEP \d+ (START|DONE|FAILED)\]\s?/gi, "");
  return text
    .split("```")
    .map((part, place) => (place % 2 ? part : tidy(part)))
    .join("```")
    .trim();
}
