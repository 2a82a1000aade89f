export { type DispatchInput, Fault, type FaultCode, isFault } from "@watchbill/protocol";
export type { AgentHandle, Executor, SpawnOptions, TaskOptions } from "./agent-handle.ts";
export { Client, type Paging, type RunFilter } from "./client.ts";
export type { StreamOptions, WaitOptions } from "./events.ts";
export type { SessionState, SessionToolCall } from "./observe.ts";
export type { Session } from "./session.ts";
export type {
  Action,
  AgentSummary,
  Approval,
  Plain,
  PlanStep,
  Question,
  Run,
  RunEvent,
  Usage,
} from "./shapes.ts";
export { type CallItem, type Lane, type NoteItem, Timeline, type TurnItem } from "./timeline.ts";
export type { ClientOptions } from "./transport.ts";
