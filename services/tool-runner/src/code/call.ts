import { once } from "node:events";
import type { ToolContext } from "../tools/tool.ts";
import type { Act } from "./declaration.ts";
import type { Binding } from "./needs.ts";

/**
 * Calls a tool's `run` or `probe`. Code cannot be killed, so at the deadline it is left behind. What it has
 * started through its bindings ends with the call, and it can start no more.
 */
export async function callCode(
  act: Act,
  args: unknown,
  { bindings, context }: { bindings: Binding[]; context: ToolContext },
): Promise<unknown> {
  const ended = new AbortController();
  const signal = AbortSignal.any([context.signal, ended.signal]);
  const started: Promise<unknown>[] = [];

  function operationsOf({ uses }: Binding): object {
    const operations = uses.map(([name, use]) => {
      function operation(input: unknown = {}): Promise<unknown> {
        const result = signal.aborted ? Promise.reject(signal.reason) : use(input, { ...context, signal });
        // One that the code does not wait for must not bring the runner down when it fails.
        started.push(result.catch(() => {}));
        return result;
      }
      return [name, operation];
    });
    return Object.fromEntries(operations);
  }

  const resources = Object.fromEntries(bindings.map((binding) => [binding.name, operationsOf(binding)]));
  try {
    signal.throwIfAborted();
    const stopped = once(signal, "abort");
    const result = await Promise.race([stopped, act(args, { callId: context.callId, signal, resources })]);
    signal.throwIfAborted();
    return result;
  } finally {
    ended.abort(new Error("The call has ended."));
    await Promise.all(started);
  }
}
