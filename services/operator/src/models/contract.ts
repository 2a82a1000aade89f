import type { Block, ChatMessage, ModelChoice, StopReason, ToolDefinition, Usage } from "@watchbill/protocol";

export interface ModelRequest {
  model: ModelChoice;
  system: string;
  tools: ToolDefinition[];
  messages: ChatMessage[];
  outputTokensMax: number;
  signal: AbortSignal;
  onText(delta: string): void;
}

export interface ModelReply {
  /** A reply that is not complete may hold calls too. None of them may run. */
  blocks: Block[];
  stop: StopReason;
  /** Without `costUsd`. Absent when the server reports none. */
  usage?: Usage;
}

export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly retryable: boolean;
  /** The stream had begun, so the provider may have charged. */
  readonly billable: boolean;
  readonly retryAfterMs?: number;
  /** The request was too long for the model. */
  readonly overflow: boolean;

  // It takes no cause, because a foreign error can quote the key.
  constructor(
    message: string,
    about: { retryable?: boolean; billable?: boolean; retryAfterMs?: number; overflow?: boolean } = {},
  ) {
    super(message);
    this.retryable = about.retryable ?? false;
    this.billable = about.billable ?? false;
    this.retryAfterMs = about.retryAfterMs;
    this.overflow = about.overflow ?? false;
  }
}

/** Dollars per million tokens. */
export interface Price {
  inputUsd: number;
  outputUsd: number;
  cacheReadUsd: number;
  cacheWriteUsd: number;
}

/** A model's price for a prompt of some length. Nothing means unknown, never free. */
export type Tariff = (inputTokens: number) => Price | undefined;

export interface Models {
  /** One attempt. Rejects with a `ModelError`, or with the signal's reason once that is aborted. */
  ask(request: ModelRequest): Promise<ModelReply>;
  tariff(model: ModelChoice): Promise<Tariff>;
  /** How many tokens a request and its reply may have together. */
  contextTokens(model: ModelChoice): Promise<number>;
}
