import { randomUUID } from "node:crypto";
import type { Env } from "@watchbill/platform";
import type { Capture } from "../output/capture.ts";
import type { Sandbox, SandboxSettings } from "../sandbox/sandbox.ts";
import type { ToolContext, ToolOutput } from "../tools/tool.ts";
import { ask, Unanswered } from "./ask.ts";
import type { Place } from "./exec.ts";
import type { Ask, View } from "./messages.ts";
import { podSandbox } from "./sandbox.ts";

/** A workspace that lives in a pod, as a runner uses it. */
export class PodWorkspace {
  readonly sandbox: Sandbox;
  /** The commit that it was cloned at. Empty if it began empty. */
  readonly base: string;
  readonly #place: Place;

  constructor(
    place: Place,
    { base = "", settings, env }: { base?: string; settings: SandboxSettings; env: Env },
  ) {
    this.#place = place;
    this.base = base;
    this.sandbox = podSandbox(place, settings, env);
  }

  async fileTool(
    call: Omit<Ask<"tool">, "mark">,
    { writable, capture, signal }: ToolContext,
  ): Promise<string | ToolOutput> {
    const mark = randomUUID();
    let sent: Capture | undefined;
    const onData = (chunk: Buffer): void => {
      sent ??= capture();
      sent.add(chunk);
    };
    try {
      // An edit reads and then writes, and each call is a process of its own.
      const lock = writable ? "files" : undefined;
      const result = await ask(this.#place, ["tool", { ...call, mark }], { signal, lock, onData });
      const whole = (text: string): string => text.replace(mark, () => sent?.text ?? "");
      return typeof result === "string" ? whole(result) : { ...result, text: whole(result.text) };
    } catch (error) {
      if (!(writable && error instanceof Unanswered)) throw error;
      return { text: error.message, isError: true, interrupted: true };
    }
  }

  async startFolder(view: View, name: string, signal: AbortSignal): Promise<string> {
    return name === "." ? name : ask(this.#place, ["folder", { ...view, name }], { signal });
  }

  sizes(paths: string[], signal: AbortSignal): Promise<number[]> {
    return ask(this.#place, ["sizes", { paths }], { signal });
  }
}
