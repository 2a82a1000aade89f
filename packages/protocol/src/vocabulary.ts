import { ActionState } from "./gen/watchbill/v1/call_pb.ts";
import { Effect, Mode } from "./gen/watchbill/v1/definition_pb.ts";

export const SERVICES = ["registry", "operator", "hook-gate", "tool-runner", "gateway"] as const;
export type ServiceName = (typeof SERVICES)[number];

export const MODES = { propose: Mode.PROPOSE, approve: Mode.APPROVE, auto: Mode.AUTO } as const;
export type ModeName = keyof typeof MODES;

export const EFFECTS = {
  read: Effect.READ,
  workspace: Effect.WORKSPACE,
  idempotent: Effect.IDEMPOTENT,
  reconcilable: Effect.RECONCILABLE,
  irreversible: Effect.IRREVERSIBLE,
} as const;

export const PROVIDERS = ["anthropic", "openai", "deepseek", "ollama", "openai-compatible"] as const;
export type ProviderName = (typeof PROVIDERS)[number];

/** The tool that `canInvokeAgents` grants. */
export const INVOKE_TOOL = "invoke_agent";

/** The tool that `requireFinal` grants. */
export const FINAL_TOOL = "final";

/** What the gate asks the runner for when a tree ends. No tool of a space can have this name. */
export const PATCH_TOOL = "#patch";

/** The requester of whatever comes over NATS, where a subject proves no sender. */
export const NATS_REQUESTER = "nats";

/** The holder of the generated token. */
export const ADMIN = "admin";

export const RUN_STATUSES = ["queued", "running", "waiting", "completed", "failed", "cancelled"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

/** Modes and effects are numbered so that the strictest is the largest. */
export function strictest<T extends Mode | Effect>(first: T, ...rest: T[]): T {
  return Math.max(first, ...rest) as T;
}

export function modeName(mode: Mode): ModeName {
  return Mode[mode].toLowerCase() as ModeName;
}

export function effectName(effect: Effect): string {
  return Effect[effect].toLowerCase();
}

export function actionStateName(state: ActionState): string {
  return ActionState[state].toLowerCase();
}

export function isFinal(status: string): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** Comes between a tool and its resource, where a space has two resources with a tool of one name. */
export const RESOURCE_MARK = "--";
