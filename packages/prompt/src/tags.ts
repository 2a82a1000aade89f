// Prompts quote Helm, Jinja and GitHub Actions, whose braces Handlebars would reject or swallow. So
// everything but our own tags is masked before Handlebars reads it. Masking keeps lines and spaces.

const NESTING_MAX = 16;
const TAGS_MAX = 1000;

const COMMENT = /\{\{~?!--(?:(?!\{\{~?!--).)*?--~?\}\}/s;
const TAG = new RegExp(String.raw`(\\?(?:${COMMENT.source}|\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}))`, "s");
const PATH = /^(?:\.\.\/)*(@?[\p{L}_][\p{L}\d_-]*)(?:\.(?:[\p{L}_][\p{L}\d_-]*|\[[^\]\n]+\]))*$/u;
const ROOTS = ["context", "projectPath", "currentFile", "userPreferences", "@root"];
const LOOP_ROOTS = ["this", "@index", "@key", "@first", "@last"];

export class TemplateError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

interface Block {
  helper: string;
  /** False for a block that is only quoted. It is tracked so that its `else` and its end stay text too. */
  ours: boolean;
  line: number;
  /** The names that are variables inside it. */
  roots: string[];
}

/** Also breaks up very long runs of white space, on which Handlebars takes quadratic time. */
function mask(text: string): string {
  return text.replace(
    /[%{}\\\0]|\s{200}/g,
    (found) => `${found.slice(0, -1)}%${found.charCodeAt(found.length - 1)};`,
  );
}

export function unmask(text: string): string {
  return text.replace(/%(\d+);/g, (_, code) => String.fromCharCode(Number(code)));
}

function isVariable(path: string, open: Block[]): boolean {
  const root = PATH.exec(path)?.[1] ?? "";
  return ROOTS.includes(root) || open.some(({ roots }) => roots.includes(root));
}

function openBlock(tag: string, line: number, open: Block[]): Block {
  const [head = "", aliases = ""] = tag.split(/\sas\s+\|/);
  const [helper = "", ...operands] = head.trim().split(/\s+/);
  const operand = operands.join(" ");
  const inLoop = open.some(({ roots }) => roots.length > 0);
  const known = isVariable(operand, open) || (inLoop && PATH.test(operand));
  const ours = known && ["if", "unless", "each"].includes(helper);
  if (!ours && /(^|[\s(])context\./.test(head))
    throw new TemplateError(
      line,
      `"${head.slice(0, 80)}" is not a block that a prompt can use. Use if, unless or each with one variable.`,
    );
  const roots = ours && helper === "each" ? [...LOOP_ROOTS, ...(aliases.match(/[\w-]+/g) ?? [])] : [];
  return { helper, ours, line, roots };
}

function closeBlock(helper: string, line: number, open: Block[]): boolean {
  const at = open.findLastIndex((block) => block.helper === helper);
  const inner = open.findLast(({ ours }, index) => ours && index > at);
  if (inner && (at >= 0 ? open[at]?.ours : ["if", "unless", "each"].includes(helper)))
    throw new TemplateError(
      line,
      `{{/${helper}}} comes while {{#${inner.helper}}} is open. Close that with {{/${inner.helper}}} first.`,
    );
  return at >= 0 && !inner && open.splice(at)[0]?.ours === true;
}

/** Whether a tag is ours. Keeps `open` up to date. */
function claim(tag: string, line: number, open: Block[]): boolean {
  if (tag.startsWith("!")) return true;
  if (tag.startsWith("/")) return closeBlock(tag.slice(1).trim(), line, open);
  if (/^(- )?end( -)?$/.test(tag)) return closeBlock("end", line, open);
  if (/^else(\s|$)/.test(tag)) {
    if (!open.at(-1)?.ours) return false;
    const chained = tag.slice("else".length).trim();
    return chained === "" || openBlock(chained, line, open).ours;
  }
  if (tag.startsWith("#")) open.push(openBlock(tag.slice(1), line, open));
  else if (/^(- )?(if|range|with|define|block)\s/.test(tag))
    open.push({ helper: "end", ours: false, line, roots: [] });
  else return isVariable(tag, open);

  if (open.filter(({ ours }) => ours).length > NESTING_MAX)
    throw new TemplateError(line, `Blocks nest more than ${NESTING_MAX} deep. Flatten them.`);
  // Quoted blocks are often left open, and only the innermost matters.
  if (open.length > 2 * NESTING_MAX)
    open.splice(
      open.findIndex(({ ours }) => !ours),
      1,
    );
  return open.at(-1)?.ours === true;
}

function contentOf(tag: string): string {
  return tag.replace(/^\\?\{+~?|~?\}+$/g, "").trim();
}

/** The template with only our tags left for Handlebars to see. Throws TemplateError. */
export function maskForeignText(template: string): string {
  const open: Block[] = [];
  let line = 1;
  let tags = 0;
  const pieces = template.split(TAG).map((piece, index) => {
    const at = line;
    line += piece.split("\n").length - 1;
    if (index % 2 === 0) return mask(piece);
    const content = contentOf(piece);
    // A backslash makes text of a tag, and is itself text before braces that were no tag anyway.
    if (piece.startsWith("\\"))
      return mask(/^([#/!]|else$)/.test(content) || isVariable(content, open) ? piece.slice(1) : piece);
    if (!claim(content, at, open)) return mask(piece);
    if (++tags > TAGS_MAX)
      throw new TemplateError(at, `The prompt has more than ${TAGS_MAX} tags. Use fewer.`);
    return piece;
  });
  const unclosed = open.findLast(({ ours }) => ours);
  if (unclosed)
    throw new TemplateError(
      unclosed.line,
      `{{#${unclosed.helper}}} is never closed. End it with {{/${unclosed.helper}}}.`,
    );
  return pieces.join("");
}
