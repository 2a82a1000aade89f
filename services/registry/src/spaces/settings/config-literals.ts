import type { Node } from "@babel/types";
import { messageOf } from "@watchbill/protocol";
import { Refusal, type Report } from "../source/problem.ts";

const KEYS = ["id", "name", "model", "provider"];
const RESTRICTING = /^((blocked|allowed|disallowed)Tools|budget|maxIterations)$/;
const HOPS_MAX = 16;

type Constants = Map<string, Node | null | undefined>;

/** Looks through `as`, `satisfies` and the file's own constants. */
function resolve(start: Node | null | undefined, constants: Constants): Node | undefined {
  let node = start;
  for (let hop = 0; hop < HOPS_MAX; hop++) {
    if (node?.type === "Identifier") node = constants.get(node.name);
    else if (node?.type === "TSAsExpression" || node?.type === "TSSatisfiesExpression")
      node = node.expression;
  }
  return node ?? undefined;
}

function propertiesOf(start: Node | null | undefined, constants: Constants): Map<string, Node> {
  const found = resolve(start, constants);
  // Such as defineSpace({…}).
  const node = found?.type === "CallExpression" ? resolve(found.arguments[0], constants) : found;
  const properties = new Map<string, Node>();
  for (const one of node?.type === "ObjectExpression" ? node.properties : []) {
    if (one.type !== "ObjectProperty" || one.computed) continue;
    if (one.key.type === "Identifier") properties.set(one.key.name, one.value);
    if (one.key.type === "StringLiteral") properties.set(one.key.value, one.value);
  }
  return properties;
}

async function statementsOf(source: string): Promise<Node[]> {
  // The parser is large, and few spaces need it.
  const { parse } = await import("@babel/parser");
  try {
    return parse(source, { sourceType: "module", plugins: ["typescript"] }).program.body;
  } catch (error) {
    const line = (error as { loc?: { line: number } }).loc?.line ?? 1;
    throw new Refusal(line, `This is not valid TypeScript: ${messageOf(error)}. Correct it.`);
  }
}

export function refuseRestrictions(keys: string[]): void {
  const key = keys.find((one) => RESTRICTING.test(one));
  if (key)
    throw new Refusal(
      1,
      `${key}: would restrict nothing in this file. Move it to space.yaml or to an agent.`,
    );
}

/** The strings that the exported object states outright. The file is parsed and never run. */
export async function readConfigLiterals(source: string, report: Report): Promise<Record<string, string>> {
  const constants: Constants = new Map();
  const exported: (Node | null | undefined)[] = [];
  for (const statement of await statementsOf(source)) {
    if (statement.type === "ExportDefaultDeclaration") exported.unshift(statement.declaration);
    const declaration = statement.type === "ExportNamedDeclaration" ? statement.declaration : statement;
    if (declaration?.type !== "VariableDeclaration" || declaration.kind !== "const") continue;
    for (const { id, init } of declaration.declarations) {
      if (id.type === "Identifier") constants.set(id.name, init);
      if (declaration !== statement) exported.push(init);
    }
  }
  const top = exported.map((node) => propertiesOf(node, constants)).find(({ size }) => size > 0);
  if (!top) report("warning", 1, "This file exports no plain object, so it is ignored. Use space.yaml.");
  const agent = propertiesOf(top?.get("agent"), constants);
  refuseRestrictions([...(top?.keys() ?? []), ...agent.keys()]);
  const literals: Record<string, string> = {};
  for (const key of KEYS) {
    const given = top?.get(key) ?? (key === "model" || key === "provider" ? agent.get(key) : undefined);
    const node = resolve(given, constants);
    if (node?.type === "StringLiteral") literals[key] = node.value;
    else if (node?.type === "TemplateLiteral" && node.expressions.length === 0)
      literals[key] = node.quasis[0]?.value.cooked ?? "";
    else if (given)
      report(
        "warning",
        given.loc?.start.line ?? 1,
        `${key}: is not a plain string, and this file is never run, so it is ignored. Set it in space.yaml.`,
      );
  }
  return literals;
}
