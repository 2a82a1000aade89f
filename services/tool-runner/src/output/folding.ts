/** At three bytes each, a line still fits in one result. */
const LINE_CHARS_MAX = 4000;

/** Breaks long lines, so that paging and searching by line reach every part of a stream. */
export class Folding {
  #open = "";

  push(more: string): string {
    const text = this.#open + more;
    let [folded, written, start] = ["", 0, 0];
    while (text.length - start > LINE_CHARS_MAX) {
      const newline = text.slice(start, start + LINE_CHARS_MAX + 1).lastIndexOf("\n");
      start += newline < 0 ? LINE_CHARS_MAX : newline + 1;
      if (newline >= 0) continue;
      if (/[\udc00-\udfff]/.test(text.charAt(start))) start--;
      folded += `${text.slice(written, start)}\n`;
      written = start;
    }
    this.#open = text.slice(start);
    return folded + text.slice(written, start);
  }

  flush(): string {
    return this.#open;
  }
}
