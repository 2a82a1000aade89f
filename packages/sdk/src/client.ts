import {
  type DescMessage,
  fromJson,
  fromJsonString,
  type JsonValue,
  type MessageShape,
} from "@bufbuild/protobuf";
import {
  type Approval,
  ApprovalSchema,
  type CompareVersionsResponse,
  CompareVersionsResponseSchema,
  type DispatchInput,
  type Event,
  EventSchema,
  type ExportRunResponse,
  ExportRunResponseSchema,
  Fault,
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
  messageOf,
  type Run,
  RunSchema,
} from "@watchbill/protocol";
import { EventSourceParserStream } from "eventsource-parser/stream";

export interface Paging {
  limit?: number;
  pageToken?: string;
}

/** A newer gateway may say more than this client knows. */
const LENIENT = { ignoreUnknownFields: true };

function query(fields: object): URLSearchParams {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** A gateway, over HTTP. Every method throws a Fault; UNAVAILABLE is worth trying again. */
export class Client {
  readonly #url: string;
  readonly #token: string;

  constructor({ url, token }: { url: string; token: string }) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  agents(): Promise<ListAgentsResponse> {
    return this.#json(ListAgentsResponseSchema, "agents");
  }

  /** Newest first. With `agent`, only the versions that changed it. */
  versions(filter: Paging & { agent?: string } = {}): Promise<ListVersionsResponse> {
    return this.#json(ListVersionsResponseSchema, `versions?${query(filter)}`);
  }

  /** Two versions or two agents, each by its digest or the start of it. */
  compare(from: string, to: string): Promise<CompareVersionsResponse> {
    return this.#json(
      CompareVersionsResponseSchema,
      `versions/${encodeURIComponent(from)}/diff/${encodeURIComponent(to)}`,
    );
  }

  dispatch(dispatch: DispatchInput): Promise<Run> {
    return this.#json(RunSchema, "runs", dispatch);
  }

  run(id: string): Promise<Run> {
    return this.#json(RunSchema, `runs/${encodeURIComponent(id)}`);
  }

  runs(paging: Paging = {}): Promise<ListRunsResponse> {
    return this.#json(ListRunsResponseSchema, `runs?${query(paging)}`);
  }

  steer(id: string, text: string): Promise<Run> {
    return this.#json(RunSchema, `runs/${encodeURIComponent(id)}/steer`, { text });
  }

  /** Answers what an agent asked with `ask_user`. */
  answer(questionId: string, text: string): Promise<Run> {
    return this.#json(RunSchema, `questions/${encodeURIComponent(questionId)}/answer`, { text });
  }

  cancel(id: string): Promise<Run> {
    return this.#json(RunSchema, `runs/${encodeURIComponent(id)}/cancel`, {});
  }

  approvals(paging: Paging = {}): Promise<ListApprovalsResponse> {
    return this.#json(ListApprovalsResponseSchema, `approvals?${query(paging)}`);
  }

  decide(id: string, decision: "approve" | "deny", reason?: string): Promise<Approval> {
    return this.#json(ApprovalSchema, `approvals/${encodeURIComponent(id)}/${decision}`, { reason });
  }

  /** Starts the run that takes a proposed action through the gate. */
  apply(actionId: string): Promise<Run> {
    return this.#json(RunSchema, `actions/${encodeURIComponent(actionId)}/apply`, {});
  }

  freezes(): Promise<ListFreezesResponse> {
    return this.#json(ListFreezesResponseSchema, "freezes");
  }

  freeze(change: { scope?: string; frozen: boolean; reason?: string }): Promise<ListFreezesResponse> {
    return this.#json(ListFreezesResponseSchema, "freezes", change);
  }

  audit(filter: Paging & { runId?: string; since?: string } = {}): Promise<ListAuditResponse> {
    return this.#json(ListAuditResponseSchema, `audit?${query(filter)}`);
  }

  /** A tree's journals and definitions, as they are stored. */
  exportRun(id: string): Promise<ExportRunResponse> {
    return this.#json(ExportRunResponseSchema, `runs/${encodeURIComponent(id)}/export`);
  }

  rejections(paging: Paging = {}): Promise<ListRejectionsResponse> {
    return this.#json(ListRejectionsResponseSchema, `rejections?${query(paging)}`);
  }

  /** The events of a run and its descendants, until it ends. Pass the last cursor as `after` to resume. */
  async *events(id: string, after?: string): AsyncGenerator<{ event: Event; cursor?: string }> {
    const { body } = await this.#send(`runs/${encodeURIComponent(id)}/events?${query({ after })}`);
    try {
      const frames = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const frame of frames ?? []) {
        yield { event: fromJsonString(EventSchema, frame.data, LENIENT), cursor: frame.id };
      }
    } catch (error) {
      throw this.#unreachable(error);
    }
  }

  async #json<Desc extends DescMessage>(
    schema: Desc,
    path: string,
    body?: object,
  ): Promise<MessageShape<Desc>> {
    const response = await this.#send(path, body);
    const json = await response.json().catch((error: unknown) => Promise.reject(this.#unreachable(error)));
    return fromJson(schema, json as JsonValue, LENIENT);
  }

  async #send(path: string, body?: object): Promise<Response> {
    const response = await fetch(`${this.#url}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    }).catch((error: unknown) => Promise.reject(this.#unreachable(error)));
    if (response.ok) return response;
    const { error } = Object(await response.json().catch(() => undefined));
    throw error?.code ? Fault.from(error) : this.#unreachable(`it answered ${response.status}`);
  }

  #unreachable(cause: unknown): Fault {
    const why = messageOf(cause instanceof Error ? (cause.cause ?? cause) : cause);
    return new Fault("UNAVAILABLE", `No gateway answers at ${this.#url} (${why}). Check that it runs.`, {
      cause,
    });
  }
}
