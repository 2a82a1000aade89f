import { INVOKE_TOOL, parentOf } from "@watchbill/protocol";
import type { PlanStep, RunEvent } from "@watchbill/sdk";
import { createLogUpdate } from "log-update";
import { note, oneLine, paint } from "./output.ts";
import { drawPlan } from "./plan.ts";
import { type Branch, drawTree } from "./tree.ts";

export interface Progress {
  show(event: RunEvent): void;
  /** Makes way for a question or for the result. */
  clear(): void;
}

interface LiveBranch extends Branch {
  streamed: string;
  plan: PlanStep[];
}

const FRAME_MS = 50;

/** What an event says that its agent is doing, if anything. */
function activity({
  type,
  tool,
  text,
  status,
  isError,
  approval,
  question,
  plan,
  step,
  error,
  arguments: input,
}: RunEvent): string | undefined {
  switch (type) {
    case "run_start":
      return "started";
    case "text":
      return text;
    case "tool_start":
      return tool === INVOKE_TOOL ? undefined : `${tool} ${input}`;
    case "tool_end":
      return tool !== INVOKE_TOOL && (status || isError)
        ? `${tool} ${status ?? "failed"}: ${text}`
        : undefined;
    case "child_start":
      return `invoked ${text}`;
    case "approval_requested":
      return `needs approval for ${approval?.tool}`;
    case "question_asked":
      return `asks ${question?.text}`;
    case "plan":
      return `plans ${plan.length === 1 ? "1 step" : `${plan.length} steps`}`;
    case "step_start":
      return `step ${step} started`;
    case "step_done":
      return `step ${step} ${status}`;
    case "model_retry":
      return `${status === "fallback" ? "turns to its fallback model" : "tries its model again"}: ${error?.message}`;
    case "error":
      return `${error?.code}: ${error?.message}`;
    case "done":
      return status;
    default:
      return undefined;
  }
}

/** A line for each thing that happens, for logs and pipes. */
function lines(): Progress {
  return {
    show(event) {
      const doing = activity(event);
      const indent = "  ".repeat(event.runId.split("~").length - 1);
      if (doing) note(`${indent}${oneLine(event.agentID, 60)}: ${oneLine(doing, 140)}`);
      if (event.type === "plan") for (const line of drawPlan(event.plan, 140)) note(indent + line);
    },
    clear() {},
  };
}

/** The tree, redrawn in place. */
function liveTree(): Progress {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const branches = new Map<string, LiveBranch>();
  let frame: NodeJS.Timeout | undefined;

  function branchOf(runId: string): LiveBranch {
    const known = branches.get(runId);
    if (known) return known;
    const branch = { status: "running", label: "", streamed: "", plan: [], children: [] };
    branches.get(parentOf(runId) ?? "")?.children.push(branch);
    branches.set(runId, branch);
    return branch;
  }

  return {
    show(event) {
      const branch = branchOf(event.runId);
      const width = Math.max(20, (process.stderr.columns || 80) - event.agentID.length - 20);
      branch.streamed = event.type === "text_delta" ? (branch.streamed + event.text).slice(-width) : "";
      const doing = branch.streamed || activity(event);
      if (doing) branch.label = `${oneLine(event.agentID, 60)}  ${paint("dim", oneLine(doing, width))}`;
      if (event.type === "plan") branch.plan = event.plan;
      const step = branch.plan.find(({ step }) => step === event.step);
      if (step) step.status = event.status ?? "in_progress";
      branch.notes = event.type === "done" ? [] : drawPlan(branch.plan, width);
      if (event.approval || event.question) branch.status = "waiting";
      if (event.type === "approval_decided" || event.type === "question_answered") branch.status = "running";
      if (event.type === "done") branch.status = event.status ?? "";
      frame ??= setTimeout(() => {
        frame = undefined;
        const [root] = branches.values();
        if (root) draw(drawTree(root).join("\n"));
      }, FRAME_MS);
    },
    clear() {
      clearTimeout(frame);
      frame = undefined;
      draw.clear();
    },
  };
}

export function showProgress(): Progress {
  return process.stderr.isTTY ? liveTree() : lines();
}
