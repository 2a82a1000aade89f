import { type Event, INVOKE_TOOL, parentOf } from "@watchbill/protocol";
import { createLogUpdate } from "log-update";
import { note, oneLine, paint } from "./output.ts";
import { type Branch, drawTree } from "./tree.ts";

export interface Progress {
  show(event: Event): void;
  /** Makes way for a question or for the result. */
  clear(): void;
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
  error,
  arguments: input,
}: Event): string | undefined {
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
      if (doing) note(`${indent}${oneLine(event.agentId, 60)}: ${oneLine(doing, 140)}`);
    },
    clear() {},
  };
}

/** The tree, redrawn in place. */
function liveTree(): Progress {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  const branches = new Map<string, Branch & { streamed: string }>();
  let frame: NodeJS.Timeout | undefined;

  function branchOf(runId: string): Branch & { streamed: string } {
    const known = branches.get(runId);
    if (known) return known;
    const branch = { status: "running", label: "", streamed: "", children: [] };
    branches.get(parentOf(runId) ?? "")?.children.push(branch);
    branches.set(runId, branch);
    return branch;
  }

  return {
    show(event) {
      const branch = branchOf(event.runId);
      const width = Math.max(20, (process.stderr.columns || 80) - event.agentId.length - 20);
      branch.streamed = event.type === "text_delta" ? (branch.streamed + event.text).slice(-width) : "";
      const doing = branch.streamed || activity(event);
      if (doing) branch.label = `${oneLine(event.agentId, 60)}  ${paint("dim", oneLine(doing, width))}`;
      if (event.type === "approval_requested") branch.status = "waiting";
      if (event.type === "approval_decided") branch.status = "running";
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
