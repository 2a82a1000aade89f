import { type Document, Lexer, LineCounter, Parser, parseDocument } from "yaml";

const DEPTH_MAX = 64;

interface Yaml {
  document: Document;
  lines: LineCounter;
  fault?: { message: string; pos: [number, number] };
}

/** Building a document recurses, and running out of stack there can abort Node itself. */
function requireShallow(yaml: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(yaml)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > DEPTH_MAX) throw new Error(`its YAML nests more than ${DEPTH_MAX} deep`);
  }
}

export function parseYaml(yaml: string): Yaml {
  requireShallow(yaml);
  const lines = new LineCounter();
  const document = parseDocument(yaml, {
    lineCounter: lines,
    merge: true,
    // Pretty errors quote the source, which may hold a key.
    prettyErrors: false,
    logLevel: "error",
  });
  // A warning means that a tag was dropped, and with it part of what the author wrote.
  return { document, lines, fault: document.errors[0] ?? document.warnings[0] };
}
