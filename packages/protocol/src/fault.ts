import { create } from "@bufbuild/protobuf";
import { type Failure, FailureSchema } from "./gen/watchbill/v1/api_pb.ts";

/** Every error code, with the HTTP status of a request that is refused with it. */
const HTTP_STATUS = {
  INVALID_REQUEST: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  AGENT_NOT_FOUND: 404,
  CONFLICT: 409,
  RATE_LIMITED: 429,
  UNAVAILABLE: 503,
  STORAGE_FULL: 503,
  INTERNAL: 500,
  INVALID_SETTINGS: 500,
  // The rest only ever end a run.
  CANCELLED: 500,
  MAX_ITERATIONS: 500,
  BUDGET_EXCEEDED: 500,
  MODEL_ERROR: 500,
  NOT_APPLIED: 500,
  NO_PROGRESS: 500,
  INVALID_OUTPUT: 500,
  AGENT_FAILED: 500,
} as const;

export type FaultCode = keyof typeof HTTP_STATUS;

/** An error with a code for programs, and a message that gives people the cause and the remedy. */
export class Fault extends Error {
  override readonly name = "Fault";
  readonly code: FaultCode;
  /** Whole seconds after which the same request may succeed. Transports send it in their own terms. */
  readonly retryAfterSeconds?: number;

  constructor(code: FaultCode, message: string, options?: ErrorOptions & { retryAfterSeconds?: number }) {
    super(message, options);
    this.code = code;
    this.retryAfterSeconds = options?.retryAfterSeconds;
  }

  get httpStatus(): number {
    return HTTP_STATUS[this.code];
  }

  get failure(): Failure {
    return failure(this.code, this.message);
  }

  static of(error: unknown): Fault {
    return error instanceof Fault ? error : new Fault("INTERNAL", messageOf(error), { cause: error });
  }

  static from({ code, message }: { code: string; message: string }): Fault {
    return new Fault(Object.hasOwn(HTTP_STATUS, code) ? (code as FaultCode) : "INTERNAL", message);
  }
}

export function failure(code: FaultCode, message: string): Failure {
  return create(FailureSchema, { code, message });
}

export function isFault(error: unknown, ...codes: FaultCode[]): error is Fault {
  return error instanceof Fault && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a field that protobuf makes optional and our own writers always set. */
export function required<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new Fault("INTERNAL", `A message lacks its ${name}.`);
  return value;
}
