// Each placeholder becomes one private-use character, which bash's grammar treats as an ordinary letter
// that cannot be part of a variable's name. The parser then shows where it stands.
import { forEachChild, type SyntaxNode } from "unbash";

const FIRST_MARK = 0xf700;

export const MARK = /[\uf700-\uf7ff]/;

export function markOf(index: number): string {
  return String.fromCharCode(FIRST_MARK + index);
}

export function indexOfMark(mark: string): number {
  return mark.charCodeAt(0) - FIRST_MARK;
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

/** The node and everything within it. */
export function nodesOf(node: SyntaxNode): SyntaxNode[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)];
}
