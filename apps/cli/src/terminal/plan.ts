import type { PlanStep } from "@watchbill/sdk";
import { oneLine } from "./output.ts";

const BOXES: Record<string, string> = { in_progress: "[>]", completed: "[x]", failed: "[!]" };

export function drawPlan(plan: PlanStep[], width: number): string[] {
  return plan.map(
    ({ step, description, status }) => `  ${BOXES[status] ?? "[ ]"} ${step}. ${oneLine(description, width)}`,
  );
}
