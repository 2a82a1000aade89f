export { admit, conflict, requestDigest, spanUnder } from "./admission.ts";
export { admitApplication, withApplications } from "./application.ts";
export { auditTree } from "./audit.ts";
export { findCall } from "./calls.ts";
export { isCancelled, markCancelled } from "./cancels.ts";
export {
  owedResults,
  reasoningOf,
  staleTurns,
  textOf,
  unsigned,
  userMessage,
  usesOf,
} from "./conversation.ts";
export { readDecision, recordDecision } from "./decisions.ts";
export { agentOf, describeRun, requestOf, titleOf } from "./describe.ts";
export { type EntryInit, entry } from "./entry.ts";
export { eventsOf, publishEvent } from "./events.ts";
export { fold } from "./fold.ts";
export { readFreezes } from "./freezes.ts";
export { watchStorage } from "./high-water.ts";
export { Journal, readStarted, type StoredBatch } from "./journal.ts";
export { listFinished, listStarted } from "./lists.ts";
export { keepRejection } from "./rejections.ts";
export { resultMessage } from "./result.ts";
export { sendWork } from "./send.ts";
export { personaOf } from "./spawning.ts";
export { addSpend, NO_SPEND, narrow } from "./spend.ts";
export {
  awaitsPerson,
  type CallState,
  freshState,
  lastTurn,
  openCall,
  type RunState,
  type Turn,
  turnCalls,
} from "./state.ts";
export { readResult, viewRun } from "./view.ts";
