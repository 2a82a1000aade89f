import type { DispatchInput } from "@watchbill/protocol";
import type { Client } from "./client.ts";
import type { WaitOptions } from "./events.ts";
import type { Session } from "./session.ts";
import type { Run } from "./shapes.ts";

export type TaskOptions = Pick<DispatchInput, "id" | "mode" | "budget" | "context" | "traceparent">;

export type SpawnOptions = NonNullable<DispatchInput["spawn"]>;

export interface Executor {
  /** Starts a run and follows it. */
  start(task: string, options?: TaskOptions & WaitOptions): Promise<Session>;
  /** Starts a run and waits for its end. A run that failed is a result too: see its `status`. */
  execute(task: string, options?: TaskOptions & WaitOptions): Promise<Run>;
}

export interface AgentHandle extends Executor {
  /** Describes a child of an agent that has `canSpawn`. The gateway checks it each time that it is run. */
  spawn(child: SpawnOptions): Executor;
}

function executor(client: Client, who: Pick<DispatchInput, "agentID" | "spawn">): Executor {
  async function begin(
    task: string,
    { signal, patienceMs: _, ...rest }: TaskOptions & WaitOptions,
  ): Promise<string> {
    signal?.throwIfAborted();
    return (await client.dispatch({ ...rest, ...who, messages: [{ role: "user", content: task }] })).id;
  }
  return {
    start: async (task, options = {}) => client.session(await begin(task, options), options),
    execute: async (task, options = {}) => client.result(await begin(task, options), options),
  };
}

export function agentHandle(client: Client, agentID: string): AgentHandle {
  return { ...executor(client, { agentID }), spawn: (spawn) => executor(client, { agentID, spawn }) };
}
