import { isNotable, type Step } from "../report/steps.ts";

/** A step, and the lines that join it to the tree. */
export interface Row {
  step: Step;
  lead: string;
  /** The lead of further lines about the step. */
  rail: string;
}

const RANKS = { wait: 0, agent: 1, note: 2, tool: 2, model: 3 };

/** A step never ranks after one below it, so whatever is kept has its ancestors. */
function choose(root: Step, max: number): Set<Step> {
  const ranked: { step: Step; rank: number; depth: number }[] = [];
  function visit(step: Step, depth: number): number {
    const own = isNotable(step) ? 0 : RANKS[step.kind];
    const rank = step.steps.reduce((least, below) => Math.min(least, visit(below, depth + 1)), own);
    ranked.push({ step, rank, depth });
    return rank;
  }
  visit(root, 0);
  ranked.reverse().sort((a, b) => a.rank - b.rank || a.depth - b.depth);
  return new Set(ranked.slice(0, max).map(({ step }) => step));
}

/** At most `max` rows: what is notable, then agents, then the latest calls and turns. */
export function rowsOf(root: Step, max: number): Row[] {
  const kept = choose(root, max);
  function unfold(step: Step, lead: string, rail: string): Row[] {
    const below = step.steps.filter((one) => kept.has(one));
    return [
      { step, lead, rail: rail + (below.length > 0 ? "│ " : "  ") },
      ...below.flatMap((one, at) =>
        at === below.length - 1
          ? unfold(one, `${rail}└ `, `${rail}  `)
          : unfold(one, `${rail}├ `, `${rail}│ `),
      ),
    ];
  }
  return unfold(root, "", "");
}
