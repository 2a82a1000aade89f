import { messageOf } from "@watchbill/protocol";
import Handlebars from "handlebars";
import { maskForeignText, TemplateError, unmask } from "./tags.ts";

/** Braces around a plain name. After a "$" they belong to GitHub Actions. */
const LOOSE_NAME = /(?<!\$)(\{\{ *[\p{L}_][\p{L}\d_.-]* *\}\})/u;

export interface Path {
  /** How many loops to step out of first. */
  depth: number;
  /** Starts with "this" or "@index" where the tag does. */
  parts: string[];
}

export type Step =
  | { kind: "text"; text: string }
  | { kind: "value"; path: Path }
  // A name that only some runs know. The others keep its text.
  | { kind: "loose"; path: Path; text: string }
  | { kind: "block"; helper: string; path: Path; aliases: string[]; body: Step[]; otherwise: Step[] };

function pathOf(expression: hbs.AST.Expression | undefined): Path {
  const { depth, parts, data, original } = expression as hbs.AST.PathExpression;
  if (data) return { depth, parts: parts.with(0, `@${parts[0]}`) };
  return { depth, parts: /^(\.\.\/)*this(\.|$)/.test(original) ? ["this", ...parts] : parts };
}

function textSteps(masked: string): Step[] {
  return unmask(masked)
    .split(LOOSE_NAME)
    .map((text, index) =>
      index % 2 === 0
        ? { kind: "text", text }
        : { kind: "loose", text, path: { depth: 0, parts: text.slice(2, -2).trim().split(".") } },
    );
}

function stepsOf(program: hbs.AST.Program | undefined): Step[] {
  return (program?.body ?? []).flatMap((node): Step[] => {
    if (node.type === "ContentStatement") return textSteps((node as hbs.AST.ContentStatement).value);
    if (node.type === "MustacheStatement")
      return [{ kind: "value", path: pathOf((node as hbs.AST.MustacheStatement).path) }];
    if (node.type !== "BlockStatement") return [];
    const { path, params, program, inverse } = node as hbs.AST.BlockStatement;
    return [
      {
        kind: "block",
        helper: path.original,
        path: pathOf(params[0]),
        aliases: program.blockParams ?? [],
        body: stepsOf(program),
        otherwise: stepsOf(inverse),
      },
    ];
  });
}

/** Handlebars parses. Its compiler is left out, since the code that it generates cannot be bounded. */
export function compileTemplate(template: string): Step[] {
  const masked = maskForeignText(template);
  try {
    return masked.includes("{{") ? stepsOf(Handlebars.parse(masked)) : textSteps(masked);
  } catch (error) {
    throw new TemplateError(
      Number(/on line (\d+)/.exec(messageOf(error))?.[1] ?? 1),
      "A tag is not valid Handlebars. Check its braces, and that no block has a second {{else}}.",
    );
  }
}

/** What stops a template from rendering. Lines count from 1. */
export function checkTemplate(template: string): { line: number; message: string }[] {
  try {
    compileTemplate(template);
    return [];
  } catch (error) {
    if (error instanceof TemplateError) return [{ line: error.line, message: error.message }];
    throw error;
  }
}
