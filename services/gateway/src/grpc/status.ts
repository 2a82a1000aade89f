import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import type { Fault, FaultCode } from "@watchbill/protocol";
import { retryAfterSeconds } from "../retry-after.ts";

const STATUS: Partial<Record<FaultCode, status>> = {
  INVALID_REQUEST: status.INVALID_ARGUMENT,
  UNAUTHENTICATED: status.UNAUTHENTICATED,
  FORBIDDEN: status.PERMISSION_DENIED,
  NOT_FOUND: status.NOT_FOUND,
  AGENT_NOT_FOUND: status.NOT_FOUND,
  CONFLICT: status.FAILED_PRECONDITION,
  RATE_LIMITED: status.RESOURCE_EXHAUSTED,
  STORAGE_FULL: status.RESOURCE_EXHAUSTED,
  UNAVAILABLE: status.UNAVAILABLE,
};

/** Clients refuse trailers over 8 KiB, and escaping makes a character up to nine bytes. */
const DETAILS_MAX = 800;

export function statusOf(fault: Fault): StatusObject {
  const metadata = new Metadata();
  metadata.set("watchbill-code", fault.code);
  const seconds = retryAfterSeconds(fault);
  if (seconds) metadata.set("grpc-retry-pushback-ms", String(seconds * 1000));
  // Half of a surrogate pair cannot be escaped, and going through bytes replaces it.
  const details = Buffer.from(fault.message.slice(0, DETAILS_MAX)).toString();
  return { code: STATUS[fault.code] ?? status.INTERNAL, details, metadata };
}
