import {
  type Assignment,
  type Command,
  type CommandArgument,
  forEachChild,
  type ParameterExpansionPart,
  type ParsedScript,
  parse,
  type Statement,
  type SyntaxNode,
  type WordPart,
} from "unbash";
import { expandText, expandWord } from "./expand.ts";
import { Unreadable } from "./limits.ts";
import { inputOf, noteRedirect } from "./redirects.ts";
import { noteCommand } from "./run.ts";
import { loopValue, newScope, type Scope, scopeAfter, withVariable } from "./scope.ts";
import { IDENTIFIER, noteArithmetic, noteAssignment } from "./variables.ts";
import { NUMBER, TEXT } from "./word.ts";

const COMPARES_NUMBERS = /^-(eq|ne|lt|le|gt|ge)$/;

function assignedValue({ value }: Assignment, { lookup }: Scope): string {
  if (value.type === "Word") return expandText(value, lookup);
  return `(${value.elements.map((element) => expandText(element, lookup)).join(" ")})`;
}

function argumentsOf(word: CommandArgument, scope: Scope): string[] {
  if (word.type === "Word") return expandWord(word, scope.lookup, scope.found.budget);
  return [`${word.name}=${assignedValue(word, scope)}`];
}

function noteSimpleCommand({ name, prefix, args, redirects }: Command, scope: Scope): void {
  const { found } = scope;
  for (const each of prefix)
    if (each.type === "Assignment")
      noteAssignment(found, each.name, assignedValue(each, scope), Boolean(name));
  if (!name) return;
  if (name.text === scope.within) found.noteChange("has a function that calls itself, as a fork bomb does");
  const words = argumentsOf(name, scope);
  for (const word of args) for (const field of argumentsOf(word, scope)) words.push(field);
  noteCommand(words, {
    found,
    isFunction: scope.functions.includes(name.text),
    input: inputOf(redirects, scope),
    noteScript: (source, isBash) => walkSource(source, newScope(found), isBash),
  });
}

function quotesSubstitution({ type, text }: WordPart): boolean {
  return (type === "SingleQuoted" || type === "AnsiCQuoted") && /[$`]/.test(text.slice(1));
}

function noteParameter({ parameter, prefix, index, operation }: ParameterExpansionPart, scope: Scope): void {
  const { found } = scope;
  const lists = index?.text === "@" || index?.text === "*" || operation?.type === "Names";
  if (index && !lists) noteArithmetic(found, index);
  if ((prefix === "!" && !lists) || operation?.type === "Unknown") found.noteOpaque();
  if (operation?.type === "Transform" && operation.operand.value === "P") found.noteOpaque();
  if (operation?.type === "Default" && operation.operator.endsWith("="))
    noteAssignment(found, parameter, TEXT);
  // In a here-document, single quotes in the default do not stop a substitution, but the parser lets them.
  if (operation?.type === "Default" && operation.operand.parts?.some(quotesSubstitution)) found.noteOpaque();
  if (operation?.type === "Slice")
    for (const bound of [operation.offset, operation.length]) if (bound) noteArithmetic(found, bound);
}

/** What a node does by itself. Returns the scope of its children. */
function note(node: SyntaxNode, scope: Scope): Scope {
  const { found } = scope;
  switch (node.type) {
    case "Command":
      noteSimpleCommand(node, scope);
      break;
    case "Function":
      return { ...scope, within: node.name.text };
    case "Redirect":
      noteRedirect(node, scope);
      break;
    case "FileDescriptorVariable":
      noteAssignment(found, node.name, NUMBER);
      break;
    case "Coproc":
    case "Select":
      noteAssignment(found, node.name?.value ?? "COPROC", TEXT);
      break;
    case "Assignment":
      if (node.index) noteArithmetic(found, node.index);
      break;
    case "ArrayValue":
      if (node.elements.some(({ text }) => /^\[(?!\d+\])/.test(text))) found.noteOpaque();
      break;
    case "ParameterExpansion":
      noteParameter(node, scope);
      break;
    case "ArithmeticWord":
      noteArithmetic(found, node);
      break;
    case "ArithmeticCommandExpansion":
      noteArithmetic(found, {
        value: "",
        parts: [{ ...node, type: "CommandExpansion", script: node.script }],
      });
      break;
    case "TestBinary":
      if (COMPARES_NUMBERS.test(node.operator))
        for (const side of [node.left, node.right]) noteArithmetic(found, side);
      break;
    case "TestUnary":
      if (node.operator === "-v" && !IDENTIFIER.test(node.operand.value)) found.noteOpaque();
      break;
    case "CommandExpansion":
    case "ProcessSubstitution":
      if (!node.script) found.noteOpaque();
      break;
  }
  return scope;
}

function walkList(statements: readonly Statement[], outer: Scope): void {
  let scope = outer;
  for (const { command, background } of statements) {
    walk(command, scope);
    if (!background) scope = scopeAfter(command, scope);
  }
}

function refuseErrors({ errors }: ParsedScript): void {
  if (errors?.[0])
    throw new Unreadable(
      `Bash syntax error: ${errors[0].message.slice(0, 200)}. Quote what is meant as text, and close what is open.`,
    );
}

/** Every branch and function body counts as run. */
function walk(node: SyntaxNode, scope: Scope): void {
  scope.found.budget.enter();
  if (node.type === "Script") refuseErrors(node);
  if (node.type === "Script" || node.type === "CompoundList") walkList(node.commands, scope);
  else if (node.type === "For") {
    const value = loopValue(node.wordlist, scope);
    noteAssignment(scope.found, node.name.value, value);
    for (const word of node.wordlist ?? []) walk(word, scope);
    walk(node.body, withVariable(scope, node.name.value, value));
  } else {
    let inner = note(node, scope);
    forEachChild(node, (child) => {
      walk(child, inner);
      if (node.type === "AndOr" && child === node.commands[0]) inner = scopeAfter(node, inner);
    });
  }
  scope.found.budget.leave();
}

/** Source that is not certain to be bash, or is only partly known, cannot be blamed for its syntax. */
export function walkSource(source: string, scope: Scope, isBash: boolean): void {
  scope.found.budget.admit(source);
  const script = parse(source);
  if (isBash) refuseErrors(script);
  else if (script.errors?.length) scope.found.noteOpaque();
  walkList(script.commands, scope);
}
