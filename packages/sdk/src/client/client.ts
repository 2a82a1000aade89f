import {
  ApprovalSchema,
  type CompareVersionsResponse,
  CompareVersionsResponseSchema,
  type DispatchInput,
  type ExportRunResponse,
  ExportRunResponseSchema,
  type GetCallResponse,
  GetCallResponseSchema,
  type ListAgentsResponse,
  ListAgentsResponseSchema,
  type ListApprovalsResponse,
  ListApprovalsResponseSchema,
  type ListAuditResponse,
  ListAuditResponseSchema,
  type ListFreezesResponse,
  ListFreezesResponseSchema,
  type ListRejectionsResponse,
  ListRejectionsResponseSchema,
  type ListRunsResponse,
  ListRunsResponseSchema,
  type ListVersionsResponse,
  ListVersionsResponseSchema,
  RunSchema,
} from "@watchbill/protocol";
import { type AgentHandle, agentHandle, type TaskOptions } from "./agent-handle.ts";
import { readRun, type StreamOptions, streamEvents, type WaitOptions } from "./events.ts";
import { openSession, type Session } from "./session.ts";
import type { Approval, Plain, Run, RunEvent } from "./shapes.ts";
import { type ClientOptions, query, Transport } from "./transport.ts";

export interface Paging {
  limit?: number;
  pageToken?: string;
}

export interface RunFilter extends Paging {
  /** Any of these. */
  status?: string[];
  agent?: string;
  /** Each is "name=value", and all must hold. */
  label?: string[];
  since?: string;
  until?: string;
  search?: string;
}

/** A gateway, over HTTP. Every method throws a Fault; UNAVAILABLE is worth trying again. */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions = {}) {
    this.#transport = new Transport(options);
  }

  agents(): Promise<Plain<ListAgentsResponse>> {
    return this.#transport.json(ListAgentsResponseSchema, "agents");
  }

  /** Newest first. With `agent`, only the versions that changed it. */
  versions(filter: Paging & { agent?: string } = {}): Promise<Plain<ListVersionsResponse>> {
    return this.#transport.json(ListVersionsResponseSchema, `versions?${query(filter)}`);
  }

  /** Two versions or two agents, each by its digest or the start of it. */
  compare(from: string, to: string): Promise<Plain<CompareVersionsResponse>> {
    return this.#transport.json(
      CompareVersionsResponseSchema,
      `versions/${encodeURIComponent(from)}/diff/${encodeURIComponent(to)}`,
    );
  }

  agent(id: string): AgentHandle {
    return agentHandle(this, id);
  }

  /** Answers once the run is stored. With an `id` of your own, it is safe to repeat. */
  dispatch(dispatch: DispatchInput): Promise<Run> {
    return this.#transport.json(RunSchema, "runs", { body: dispatch });
  }

  /** Starts a run that continues the conversation of a finished one. */
  async followUp(id: string, text: string, options: TaskOptions = {}): Promise<Run> {
    const { space, agentID } = await this.run(id);
    const messages = [{ role: "user" as const, content: text }];
    return this.dispatch({ ...options, agentID: `${space}/${agentID}`, followUp: id, messages });
  }

  /** Waits for the end of a run, through its approvals and questions. */
  async result(id: string, options: WaitOptions = {}): Promise<Run> {
    for await (const _ of this.events(id, options));
    return readRun(this.#transport, id, options);
  }

  /** The events of a run and its descendants, until it ends. A broken connection is resumed. */
  events(id: string, options: StreamOptions = {}): AsyncGenerator<RunEvent> {
    return streamEvents(this.#transport, id, options);
  }

  /** The events so far, without waiting for more. */
  async *history(id: string): AsyncGenerator<RunEvent> {
    yield* await this.#transport.stream(`runs/${encodeURIComponent(id)}/events?soFar=true`, undefined);
  }

  session(id: string, options: WaitOptions = {}): Session {
    return openSession(this.#transport, id, options);
  }

  /** The run as it stands. */
  run(id: string): Promise<Run> {
    return this.#transport.json(RunSchema, `runs/${encodeURIComponent(id)}`);
  }

  /** One call's arguments and result, which events give only in part. */
  call(id: string): Promise<Plain<GetCallResponse>> {
    return this.#transport.json(GetCallResponseSchema, `calls/${encodeURIComponent(id)}`);
  }

  runs(filter: RunFilter = {}): Promise<Plain<ListRunsResponse>> {
    return this.#transport.json(ListRunsResponseSchema, `runs?${query(filter)}`);
  }

  steer(id: string, text: string): Promise<Run> {
    return this.#transport.json(RunSchema, `runs/${encodeURIComponent(id)}/steer`, { body: { text } });
  }

  /** Answers what an agent asked with `ask_user`. */
  answer(questionId: string, text: string): Promise<Run> {
    return this.#transport.json(RunSchema, `questions/${encodeURIComponent(questionId)}/answer`, {
      body: { text },
    });
  }

  cancel(id: string): Promise<Run> {
    return this.#transport.json(RunSchema, `runs/${encodeURIComponent(id)}/cancel`, { body: {} });
  }

  approvals(filter: Paging & { agent?: string; runId?: string } = {}): Promise<Plain<ListApprovalsResponse>> {
    return this.#transport.json(ListApprovalsResponseSchema, `approvals?${query(filter)}`);
  }

  decide(id: string, decision: "approve" | "deny", reason?: string): Promise<Approval> {
    return this.#transport.json(ApprovalSchema, `approvals/${encodeURIComponent(id)}/${decision}`, {
      body: { reason },
    });
  }

  /** Starts the run that takes a proposed action through the gate. */
  apply(actionId: string): Promise<Run> {
    return this.#transport.json(RunSchema, `actions/${encodeURIComponent(actionId)}/apply`, { body: {} });
  }

  freezes(): Promise<Plain<ListFreezesResponse>> {
    return this.#transport.json(ListFreezesResponseSchema, "freezes");
  }

  freeze(change: { scope?: string; frozen: boolean; reason?: string }): Promise<Plain<ListFreezesResponse>> {
    return this.#transport.json(ListFreezesResponseSchema, "freezes", { body: change });
  }

  audit(filter: Paging & { runId?: string; since?: string } = {}): Promise<Plain<ListAuditResponse>> {
    return this.#transport.json(ListAuditResponseSchema, `audit?${query(filter)}`);
  }

  /** @internal A tree's journals and definitions, as they are stored. */
  exportRun(id: string): Promise<ExportRunResponse> {
    return this.#transport.message(ExportRunResponseSchema, `runs/${encodeURIComponent(id)}/export`);
  }

  rejections(paging: Paging = {}): Promise<Plain<ListRejectionsResponse>> {
    return this.#transport.json(ListRejectionsResponseSchema, `rejections?${query(paging)}`);
  }
}
