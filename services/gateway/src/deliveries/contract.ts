import type { Approval, AuditRecord, Question, Run, Started } from "@watchbill/protocol";

/** `root` is the first entry of the tree that it is about, and `id` is the same at every attempt. */
export type Notice = { id: string } & (
  | { type: "run.started"; root: Started }
  | { type: "run.finished"; root: Started; run: Run }
  | { type: "approval.requested"; root: Started; approval: Approval }
  | { type: "question.asked"; root: Started; question: Question }
  | { type: "audit"; root?: Started; records: AuditRecord[] }
);

/** Somewhere that the deployment's file sends notices. They come at least once, and in no fixed order. */
export interface Destination {
  /** Letters, digits, _ and -. What it has been sent is remembered under this name. */
  name: string;
  types: Notice["type"][];
  /** Only trees that have all these labels and, where a list is given, one of these agents and spaces. */
  match?: { labels?: Record<string, string>; agents?: string[]; spaces?: string[] };
  /** Whatever it throws is tried again, unless a DeliveryError says otherwise. */
  deliver(notice: Notice, signal: AbortSignal): Promise<void>;
}

/** Its message is shown to people, so it must hold no credential. */
export class DeliveryError extends Error {
  override readonly name = "DeliveryError";
  readonly permanent: boolean;
  readonly retryAfterMs?: number;

  constructor(message: string, about: { permanent?: boolean; retryAfterMs?: number } = {}) {
    super(message);
    this.permanent = about.permanent ?? false;
    this.retryAfterMs = about.retryAfterMs;
  }
}
