import { INVOKE_TOOL } from "@watchbill/protocol";
import { type RunEvent, Timeline } from "@watchbill/sdk";
import { createLogUpdate } from "log-update";
import { note, oneLine, widthOf } from "./output.ts";
import { drawPlan } from "./plan.ts";
import { drawWaterfall } from "./waterfall.ts";

export interface Progress {
  show(event: RunEvent): void;
  /** Makes way for a question or for the result. */
  clear(): void;
}

const FRAME_MS = 100;
/** So that the times of what is still going keep counting. */
const TICK_MS = 1000;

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

/** The waterfall, redrawn in place. */
function liveTree(): Progress {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const timeline = new Timeline();
  let frame: NodeJS.Timeout | undefined;
  let tick: NodeJS.Timeout | undefined;

  function redraw(): void {
    frame = undefined;
    const height = Math.max(4, (process.stderr.rows || 24) - 2);
    const within = (rowsMax: number): string[] =>
      drawWaterfall(timeline, { width: widthOf(process.stderr), rowsMax, live: true });
    // Some rows have notes below them, and what scrolls off the screen cannot be redrawn.
    const first = within(height);
    const rowsMax = Math.max(Math.floor(height / 3), 2 * height - first.length - 1);
    draw((first.length > height ? within(rowsMax) : first).slice(0, height).join("\n"));
    clearTimeout(tick);
    tick = setTimeout(redraw, TICK_MS);
  }

  return {
    show(event) {
      timeline.add(event);
      clearTimeout(tick);
      frame ??= setTimeout(redraw, FRAME_MS);
    },
    clear() {
      clearTimeout(frame);
      clearTimeout(tick);
      frame = undefined;
      draw.clear();
    },
  };
}

export function showProgress(): Progress {
  return process.stderr.isTTY ? liveTree() : lines();
}
