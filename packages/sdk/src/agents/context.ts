import type { Json, Message, ToolReport, View } from "@watchbill/protocol";
import { asRecord, type JsonRecord } from "./json.ts";

/** The dispatch's context, with the user's request as `text`. */
export interface Input {
  text: string;
  file?: string;
  [key: string]: Json | undefined;
}

type Lines = { start?: number; end?: number };
type Repo = { repo?: string };

/**
 * How code reaches the world. Every call passes the gate and is journaled. `tools.call` reports a denial or
 * an error; the others give the result's whole text, or throw a ToolError.
 */
export interface Context {
  run: View["run"];
  input: Input;
  /** The system prompt in force. */
  system: string;
  history(): Message[];
  tools: {
    available(): string[];
    call(name: string, args?: object): Promise<ToolReport>;
  };
  files: {
    read(path: string, lines?: Lines): Promise<string>;
    list(path?: string): Promise<string>;
    tree(path?: string, options?: { depth?: number }): Promise<string>;
    glob(pattern: string): Promise<string>;
    grep(pattern: string, path?: string): Promise<string>;
  };
  git: {
    status(options?: Repo): Promise<string>;
    diff(options?: Repo & { ref?: string; path?: string; staged?: boolean }): Promise<string>;
    log(options?: Repo & { ref?: string; path?: string; count?: number }): Promise<string>;
    show(ref?: string, options?: Repo): Promise<string>;
    blame(path: string, options?: Repo & Lines): Promise<string>;
  };
  /** Each `execute` is a child run of its own. */
  spawn(child: { name?: string; systemPrompt?: string; tools?: string[]; fork?: boolean }): {
    execute(task: string): Promise<string>;
  };
  invoke(agent: string, task: string): Promise<string>;
  ask(question: string, options?: string[]): Promise<string>;
}

export class ToolError extends Error {
  override readonly name = "ToolError";
  readonly report: ToolReport;

  constructor(report: ToolReport, reason: string = report.text) {
    super(`${report.name}: ${reason}`);
    this.report = report;
  }
}

/** The notices with which a result is cut: in the middle, after a page of `read`, and in a line of `grep`. */
const CUTS = [
  /\n\[… \d+ of \d+ bytes left out …\]\n/,
  /\n\[(The file has \d+ bytes\. Read on|Line \d+ is cut after) [^\n]*start=\d+\.\]$/,
];
const CUT_LINE = / \[\.\.\. (omitted end of long line|\d+ more match(es)?)\]$/m;

/** Code would take a part for the whole, and might write it back. */
function wholeText(report: ToolReport): string {
  const { name, text, isError } = report;
  if (isError) throw new ToolError(report);
  if (!CUTS.some((cut) => cut.test(text)) && !(name === "grep" && CUT_LINE.test(text))) return text;
  throw new ToolError(
    report,
    "The result is too long to be given whole. Ask for less, or use ctx.tools.call() for the cut text.",
  );
}

export type Perform = (name: string, args: JsonRecord) => Promise<ToolReport>;

export function contextOf(
  view: Pick<View, "run" | "input" | "system" | "tools" | "history">,
  perform: Perform,
): Context {
  const call = (name: string, args: object = {}): Promise<ToolReport> =>
    perform(name, asRecord(args, `${name}'s arguments`));

  function textOf(name: string, args?: object): Promise<string> {
    const text = call(name, args).then(wholeText);
    // Code may be abandoned before it awaits this, and an unhandled rejection would end the operator.
    text.catch(() => {});
    return text;
  }

  return {
    run: view.run,
    input: { ...structuredClone(view.input.context), text: view.input.text },
    system: view.system,
    history: () => structuredClone(view.history()),
    tools: { available: () => view.tools.map(({ name }) => name), call },
    files: {
      read: (path, lines) => textOf("read", { ...lines, path }),
      list: (path) => textOf("listdir", { path }),
      tree: (path, options) => textOf("tree", { ...options, path }),
      glob: (pattern) => textOf("glob", { pattern }),
      grep: (pattern, path) => textOf("grep", { pattern, path }),
    },
    git: {
      status: (options) => textOf("git_status", options),
      diff: (options) => textOf("git_diff", options),
      log: (options) => textOf("git_log", options),
      show: (ref, options) => textOf("git_show", { ...options, ref }),
      blame: (path, options) => textOf("git_blame", { ...options, path }),
    },
    spawn: (child) => ({ execute: (task) => textOf("spawn_agent", { ...child, task }) }),
    invoke: (agent, task) => textOf("invoke_agent", { agent, task }),
    ask: (question, options) => textOf("ask_user", { question, options }),
  };
}
