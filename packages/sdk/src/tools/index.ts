import type { Json } from "@watchbill/protocol";

/** The most that a call can do, from the most harmless to the least. */
export type MaxEffect = "read" | "workspace" | "idempotent" | "reconcilable" | "irreversible";

/** Some operations of one of the deployment's resources, or the sandbox. */
export interface Need {
  /** The resource's name in watchbill.yaml, and its key in `ctx.resources`. The sandbox may have any name. */
  binding: string;
  kind: "kubernetes" | "prometheus" | "loki" | "http" | "mcp" | "sandbox" | "sandbox-pool";
  /** The names of the resource's tools, such as "k8s_logs". The sandbox has "exec". */
  ops: readonly string[];
}

/** Gives the operation's text, and throws if it failed. */
type Operation = (input?: object) => Promise<string>;

/** Runs one program in the tree's workspace, with no shell. It throws only if that was killed or had no sandbox. */
type Exec = (command: { cmd: string; args?: string[] }) => Promise<{ exitCode: number; output: string }>;

type Bound<One extends Need> = One["kind"] extends "sandbox" | "sandbox-pool"
  ? { exec: Exec }
  : Record<One["ops"][number], Operation>;

export interface ToolContext<Needs extends readonly Need[] = readonly Need[]> {
  /** The same in a call's probe and in its repeats, so it serves as an idempotency key. */
  callId: string;
  /** Fires when the call is cancelled or out of time. */
  signal: AbortSignal;
  resources: { [One in Needs[number] as One["binding"]]: Bound<One> };
}

/** A tool in code. It runs in the runner, once the gate has let the call through. */
export interface Tool<Args = { [key: string]: Json }, Needs extends readonly Need[] = readonly Need[]> {
  name: string;
  version: string;
  description: string;
  /** A JSON Schema for an object. Arguments that do not meet it never reach `run`. */
  schema: object;
  /** Absent: irreversible. */
  maxEffect?: MaxEffect;
  needs?: Needs;
  /** Text reaches the model as it is, and anything else as JSON. */
  run(args: Args, ctx: ToolContext<Needs>): unknown;
  /** One look, which changes nothing: is the effect in place? */
  probe?(args: Args, ctx: ToolContext<Needs>): boolean | Promise<boolean>;
}

/** Infers the type of `ctx.resources` from `needs`. */
export function tool<Args = { [key: string]: Json }, const Needs extends readonly Need[] = []>(
  definition: Tool<Args, Needs>,
): Tool {
  return definition as unknown as Tool;
}
