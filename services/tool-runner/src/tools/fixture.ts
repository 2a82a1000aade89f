// biome-ignore-all lint/correctness/noUndeclaredDependencies: only tests import this file.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Settings } from "@watchbill/platform";
import { Effect, PermitSchema } from "@watchbill/protocol";
import { expect, onTestFinished } from "vitest";
import type { PodWorkspace } from "../pod/workspace.ts";
import { createToolbox, type Invocation, type Toolbox, type ToolOutput } from "../toolbox.ts";
import { MOUNT } from "../workspace/paths.ts";

type PermitFields = Omit<MessageInitShape<typeof PermitSchema>, "$typeName">;
type Extra = PermitFields & { signal?: AbortSignal };

interface Fixture {
  workspace: string;
  toolbox: Toolbox;
  invocation(tool: string, input: unknown, extra?: Extra): Invocation;
  call(tool: string, input: unknown, extra?: Extra): Promise<ToolOutput>;
  bytes(path: string): Buffer;
}

/** A sandbox other than the default one. */
interface Venue {
  settings: Settings;
  /** For a pod: makes an empty folder of this host the same as its workspace. */
  share?(folder: string): void;
  pod?(sandbox: Settings["sandbox"]): PodWorkspace;
}

export let venue: Venue | undefined;

/** For tests: from now on, each fixture of this test file uses this sandbox. */
export function useSandbox(chosen: Venue): void {
  venue = chosen;
}

/** For tests: a toolbox over a fresh workspace. Paths are relative to it, and may lead to its parent. */
export function fixture(
  files: Record<string, string | Buffer> = {},
  options: { hidden?: string[]; program?: (name: string) => Promise<string> } = {},
): Fixture {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "toolbox-")));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  const workspace = join(parent, "work");
  mkdirSync(workspace);
  const { settings, share, pod } = venue ?? {};
  share?.(workspace);
  const root = pod ? MOUNT : workspace;
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), content);
  }
  const toolbox = createToolbox({
    hidden: (options.hidden ?? []).map((path) => (path.startsWith("/") ? path : join(root, path))),
    outputs: join(parent, "outputs"),
    program: options.program ?? onPath,
    settings,
    env: { PATH: process.env.PATH },
    pods: settings && pod && { open: async () => pod(settings.sandbox), baseOf: async () => undefined },
  });
  const invocation: Fixture["invocation"] = (tool, input, { signal, ...fields } = {}) => ({
    permit: create(PermitSchema, {
      tool,
      arguments: JSON.stringify(input),
      effect: Effect.WORKSPACE,
      ...fields,
    }),
    workspace: root,
    signal: signal ?? new AbortController().signal,
  });
  return {
    workspace,
    toolbox,
    invocation,
    call: (...args) => toolbox.run(invocation(...args)),
    bytes: (path) => readFileSync(join(workspace, path)),
  };
}

export async function onPath(name: string): Promise<string> {
  return execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
}

export function success(text: unknown): unknown {
  return { text, isError: false, interrupted: false };
}

export function refused(phrase: string): unknown {
  return { text: expect.stringContaining(phrase), isError: true, interrupted: false };
}
