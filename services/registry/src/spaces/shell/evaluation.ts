// Quoting keeps a value from being parsed where it stands, but bash evaluates some values afterwards.
import type { SyntaxNode } from "unbash";
import { evaluatedArguments, readsScriptFromInput, type Taint } from "./evaluating-commands.ts";
import { MARK, nodesOf } from "./marks.ts";

const ARITHMETIC =
  "is in arithmetic, where bash would evaluate it. Compare with [ … ], or calculate with expr.";
const NUMERIC_TESTS = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
/** Bash evaluates whatever these are set to. */
const LIVE_VARIABLES = /^(PS[0-4]|PROMPT_COMMAND|BASH_ENV|S?RANDOM|SECONDS|OPTIND|HISTCMD)$/;

/** Follows a value from its placeholder into the variables that it is copied to. */
function taintOf(nodes: SyntaxNode[], source: string): Taint {
  const copies = new Set<string>();
  const textOf = (node: SyntaxNode): string =>
    "text" in node ? node.text : source.slice(node.pos, node.end);
  const mentions = (node: SyntaxNode, pattern: RegExp): boolean =>
    MARK.test(textOf(node)) || [...textOf(node).matchAll(pattern)].some(([, name = ""]) => copies.has(name));
  const holds = (node?: SyntaxNode): boolean =>
    node !== undefined &&
    nodesOf(node).some(
      (inner) =>
        ("text" in inner && MARK.test(inner.text)) ||
        (/^(Simple|Parameter)Expansion$/.test(inner.type) && mentions(inner, /\$\{?!?(\w+)/g)),
    );
  // A command's output is its own, even where a value was among its arguments.
  const isCopy = (node: SyntaxNode): boolean =>
    holds(node) && !nodesOf(node).some(({ type }) => type === "CommandExpansion");

  for (let before = -1; copies.size > before; ) {
    before = copies.size;
    for (const node of nodes) {
      if (node.type === "Assignment" && isCopy(node.value)) copies.add(node.name);
      if (node.type === "For" && node.wordlist?.some(isCopy)) copies.add(node.name.value);
    }
  }
  return { holds, names: (node) => node !== undefined && mentions(node, /(?<![\w#])(\w+)/g), copies };
}

function whyEvaluated(node: SyntaxNode, taint: Taint): string | false {
  const { holds, names, copies } = taint;
  switch (node.type) {
    case "ArithmeticExpansion":
    case "ArithmeticCommand":
      return names(node) && ARITHMETIC;
    case "ArithmeticFor":
      return [node.initialize, node.test, node.update].some(names) && ARITHMETIC;
    case "TestBinary":
      return NUMERIC_TESTS.includes(node.operator) && names(node) && ARITHMETIC;
    case "TestUnary":
      return (
        ["-v", "-R"].includes(node.operator) && holds(node) && "names a variable. Test its value instead."
      );
    case "ParameterExpansion": {
      if (MARK.test(node.text)) return `is inside \${…}. Assign it to a variable, and use that.`;
      const { index, operation, prefix, parameter } = node;
      if (names(index) || (operation?.type === "Slice" && names(operation))) return ARITHMETIC;
      const indirect = (prefix === "!" && !index) || node.text.endsWith("@P}");
      return indirect && copies.has(parameter) && "would be expanded a second time. Use the value directly.";
    }
    case "Assignment":
      if (names(node.index)) return ARITHMETIC;
      return (
        LIVE_VARIABLES.test(node.name) && holds(node) && "sets a variable that bash evaluates. Use another."
      );
    case "ArrayValue": {
      const isIndexed = (text: string): boolean => MARK.test(/^\[.*\]\+?=/s.exec(text)?.[0] ?? "");
      return node.elements.some(({ text }) => isIndexed(text)) && ARITHMETIC;
    }
    case "Redirect":
      return node.operator.endsWith("&") && holds(node) && "would be expanded a second time. Use > or &>.";
    case "Pipeline": {
      const shell = node.commands.findLastIndex((stage) => nodesOf(stage).some(readsScriptFromInput));
      const isFed = node.commands.some((stage, at) => at < shell && holds(stage));
      return isFed && "is piped into a shell, which would run it. Pass it as an argument.";
    }
    case "Command":
      return evaluatedArguments(node, taint);
    default:
      return false;
  }
}

/** Says where a script would evaluate a placeholder's value, and what to write instead. */
export function findEvaluation(tree: SyntaxNode, source: string): string | undefined {
  if (!MARK.test(source)) return undefined;
  const nodes = nodesOf(tree);
  const taint = taintOf(nodes, source);
  for (const node of nodes) {
    const why = whyEvaluated(node, taint);
    if (why) return `in "${source.slice(node.pos, node.end).slice(0, 120)}", an argument ${why}`;
  }
  return undefined;
}
