import { Fault } from "@watchbill/protocol";
import type { Path, Step } from "./template.ts";

const CHARACTERS_MAX = 512 * 1024;
/** A loop that prints nothing would never reach the other limit. */
const STEPS_MAX = 200_000;

type Names = Record<string, unknown>;

export interface Variables {
  /** What tags and blocks can name. */
  known: Names;
  /** What braces around a plain name are filled from. */
  loose: Names;
}

function descend(value: unknown, parts: string[]): unknown {
  return parts.reduce(
    (inner, part) =>
      typeof inner === "object" && inner !== null && Object.hasOwn(inner, part)
        ? (inner as Names)[part]
        : undefined,
    value,
  );
}

/** `loops` holds the names of each enclosing loop, the innermost first. */
function lookUp({ depth, parts }: Path, loops: Names[], outermost: Names): unknown {
  const [root = "", ...rest] = parts;
  if (root === "@root") return descend(outermost, rest);
  const visible = loops.slice(depth);
  const scope = [...visible, outermost, visible[0]?.this].find(
    (names) => descend(names, [root]) !== undefined,
  );
  return descend(scope, parts);
}

function print(value: unknown): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

function isTrue(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

function iterations(value: unknown, [itemAlias = "this", keyAlias = "@key"]: string[]): Names[] {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.map(([key, item], index) => ({
    this: item,
    "@key": key,
    "@index": index,
    "@first": index === 0,
    "@last": index === entries.length - 1,
    [itemAlias]: item,
    [keyAlias]: key,
  }));
}

function tooLarge(what: string): Fault {
  return new Fault(
    "INVALID_REQUEST",
    `context: makes the agent's prompt ${what}. Send a smaller context, or have the prompt use less of it.`,
  );
}

/** Throws INVALID_REQUEST as soon as the output or the work passes its limit. */
export function render(template: Step[], { known, loose }: Variables): string {
  let output = "";
  let work = 0;

  function spend(steps: number): void {
    work += steps;
    if (work > STEPS_MAX) throw tooLarge(`take more than ${STEPS_MAX} steps`);
  }

  function write(text: string): void {
    output += text;
    if (output.length > CHARACTERS_MAX) throw tooLarge(`longer than ${CHARACTERS_MAX} characters`);
  }

  function runBlock(block: Step & { kind: "block" }, loops: Names[]): void {
    const value = lookUp(block.path, loops, known);
    if (block.helper === "each") {
      const all = iterations(value, block.aliases);
      spend(all.length);
      for (const names of all) run(block.body, [names, ...loops]);
      if (all.length === 0) run(block.otherwise, loops);
    } else run(isTrue(value) === (block.helper === "if") ? block.body : block.otherwise, loops);
  }

  function run(steps: Step[], loops: Names[]): void {
    spend(steps.length);
    for (const step of steps) {
      if (step.kind === "text") write(step.text);
      else if (step.kind === "block") runBlock(step, loops);
      else if (step.kind === "value") write(print(lookUp(step.path, loops, known)));
      else {
        const value = [loops[0]?.this, loose]
          .map((scope) => descend(scope, step.path.parts))
          .find((found) => found !== undefined);
        write(value === undefined ? step.text : print(value));
      }
    }
  }

  run(template, []);
  return output;
}
