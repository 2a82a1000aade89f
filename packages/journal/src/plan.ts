import { create } from "@bufbuild/protobuf";
import { type PlanStep, PlanStepSchema } from "@watchbill/protocol";

const STEPS_MAX = 100;
const STATUS: Record<string, string> = { START: "in_progress", DONE: "completed", FAILED: "failed" };

/** The numbered lines between <plan> and </plan>. */
export function planIn(text: string): PlanStep[] {
  const start = text.lastIndexOf("<plan>");
  const end = start < 0 ? -1 : text.indexOf("</plan>", start);
  if (end < 0) return [];
  return [...text.slice(start + "<plan>".length, end).matchAll(/^[ \t]{0,2}(\d{1,3})[.)][ \t]+(.{1,500})/gm)]
    .slice(0, STEPS_MAX)
    .map(([, step, description]) =>
      create(PlanStepSchema, { step: Number(step), description: description?.trim(), status: "pending" }),
    );
}

/** Markers such as [STEP 1 START], in order. */
export function markersIn(text: string): { step: number; status: string }[] {
  return [...text.matchAll(/\[STEP (\d{1,3}) (START|DONE|FAILED)\]/gi)]
    .slice(0, 2 * STEPS_MAX)
    .map(([, step, word = ""]) => ({ step: Number(step), status: STATUS[word.toUpperCase()] ?? "" }));
}

/** A new plan replaces the old one. */
export function planAfter(plan: PlanStep[], text: string): PlanStep[] {
  const written = planIn(text);
  const statuses = new Map(markersIn(text).map(({ step, status }) => [step, status]));
  return (written.length > 0 ? written : plan).map((one) => ({
    ...one,
    status: statuses.get(one.step) ?? one.status,
  }));
}
