import type { JsonValue } from "@bufbuild/protobuf";
import { agentOf, titleOf } from "@watchbill/journal";
import {
  type Approval,
  ApprovalSchema,
  type AuditRecord,
  AuditRecordSchema,
  excerpt,
  OriginSchema,
  publicJson,
  QuestionSchema,
  type Run,
  RunSchema,
  type Started,
  splitName,
} from "@watchbill/protocol";
import type { Notice } from "./contract.ts";

/** Under the 1 MiB that proxies commonly allow, with room for what surrounds it. */
const CONTENT_BYTES_MAX = 900 * 1024;
const EXCERPT_BYTES = 32 * 1024;

type Data = Record<string, JsonValue | undefined>;

const sizeOf = (json: unknown): number => Buffer.byteLength(JSON.stringify(json));

function rootJson(root: Started): JsonValue {
  const { id, labels, requester, origin } = root;
  const { space, id: agentID } = splitName(agentOf(root));
  const from: Record<string, JsonValue> = origin ? { origin: publicJson(OriginSchema, origin) } : {};
  return { id, agentID, space, title: titleOf(root), labels, requester, ...from };
}

function runData(run: Run): Data {
  const whole = publicJson(RunSchema, run);
  if (sizeOf(whole) <= CONTENT_BYTES_MAX) return { run: whole };
  const bulk = { actions: [], children: [], commits: [], plan: [], patch: undefined, output: undefined };
  const text = excerpt(run.text, EXCERPT_BYTES);
  return { run: publicJson(RunSchema, { ...run, ...bulk, text, abridged: true }), abridged: true };
}

function approvalData(approval: Approval): Data {
  const whole = publicJson(ApprovalSchema, approval);
  if (sizeOf(whole) <= CONTENT_BYTES_MAX) return { approval: whole };
  const bulk = { arguments: undefined, diff: undefined, command: undefined };
  const agentReason = excerpt(approval.agentReason, EXCERPT_BYTES);
  return { approval: publicJson(ApprovalSchema, { ...approval, ...bulk, agentReason }), abridged: true };
}

/** No record is cut or left out: there are as many parts as it takes. */
function auditData(records: AuditRecord[]): Data[] {
  const parts: JsonValue[][] = [];
  let room = 0;
  for (const record of records) {
    const json = publicJson(AuditRecordSchema, record);
    const size = sizeOf(json) + 1;
    if (size > room) {
      parts.push([]);
      room = CONTENT_BYTES_MAX;
    }
    parts.at(-1)?.push(json);
    room -= size;
  }
  return parts.map((part, at) => ({ records: part, part: at + 1, parts: parts.length }));
}

function contentOf(notice: Notice): { timestamp?: string; parts: Data[] } {
  switch (notice.type) {
    case "run.started":
      return { timestamp: new Date(notice.root.atMs).toISOString(), parts: [{}] };
    case "run.finished":
      return { timestamp: notice.run.finishedAt, parts: [runData(notice.run)] };
    case "approval.requested":
      return { parts: [approvalData(notice.approval)] };
    case "question.asked":
      return { parts: [{ question: publicJson(QuestionSchema, notice.question) }] };
    case "audit":
      return { timestamp: notice.records.at(-1)?.time, parts: auditData(notice.records) };
  }
}

export function eventOf(notice: Notice): string {
  return notice.type === "run.finished" ? `run.${notice.run.status}` : notice.type;
}

/** A request to a person is sent only while it is open, so its time is the present. */
export function bodiesOf(notice: Notice): { id: string; body: string }[] {
  const { timestamp = new Date().toISOString(), parts } = contentOf(notice);
  const root = notice.root && rootJson(notice.root);
  return parts.map((data, at) => ({
    id: at === 0 ? notice.id : `${notice.id}_${at + 1}`,
    body: JSON.stringify({ type: eventOf(notice), timestamp, data: { root, ...data } }),
  }));
}
