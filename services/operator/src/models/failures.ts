import { ModelError } from "./contract.ts";
import type { Endpoint } from "./endpoint.ts";

const QUOTE_LENGTH_MAX = 600;

/** These often arrive as 429, and no retry clears them. */
const BILLING_STOPS = new Set<unknown>([
  "billing_error",
  "insufficient_quota",
  "credit_balance_exhausted",
  "project_spend_limit_exceeded",
  "enforced_spend_limit_reached",
  "contract_spend_limit_reached",
]);

/** An error inside a stream has a type in place of a status. */
const STATUS_BY_TYPE = new Map<unknown, number>([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
  ["invalid_prompt", 400],
  ["model_not_found", 404],
]);

const OVERFLOW_CODES = new Set<unknown>(["context_length_exceeded", "exceed_context_size_error"]);
/** Anthropic, DeepSeek and most local servers give it no code of its own. */
const OVERFLOW_WORDS =
  /(prompt|input) (is )?too long|(exceed\w*|maximum|greater than|longer than) .{0,30}context (length|window|size|limit)|context (length|window|size|limit) .{0,20}exceeded/i;
const SHORTEN = "Shorten the input, or state the model's true size in models.contextTokens.";

interface Complaint {
  message: string;
  type?: unknown;
  code?: unknown;
  details?: { error_code?: unknown };
}

function readComplaint(body: string): Complaint {
  try {
    const parsed = JSON.parse(body);
    const error = parsed.error ?? parsed;
    if (typeof error === "string") return { message: error };
    return { ...error, message: typeof error.message === "string" ? error.message : JSON.stringify(error) };
  } catch {
    return { message: body };
  }
}

/** Every foreign word in an error passes through here, because servers echo keys. */
function quote(text: string, { key }: Endpoint): string {
  const safe = key ? text.replaceAll(key, "[key]") : text;
  return safe.slice(0, QUOTE_LENGTH_MAX).replace(/\s+/g, " ").trim() || "no reason given";
}

function isTransient(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500;
}

function remedyFor(status: number, { key, keyVariable, modelId }: Endpoint): string {
  if (isTransient(status)) return "Try again later.";
  if (status < 400) return "Redirects are not followed, so make the base URL the final address.";
  if (status === 402) return "Add credit or raise the spending limit with the provider.";
  if (status === 404)
    return `The model ${modelId} may be retired, misspelt or not installed: name a current one, or correct the base URL.`;
  if (status !== 401 && status !== 403)
    return `Check that the model ${modelId} is current, and that the conversation fits it.`;
  if (!keyVariable)
    return "No key was sent. For this origin to get one, list it among the deployment's model endpoints.";
  return `${key ? "Check" : "Set"} ${keyVariable} in the operator's environment.`;
}

type ReplyHeaders = Record<string, string | string[] | undefined>;

function retryAfterMs(headers: ReplyHeaders): number | undefined {
  const after = String(headers["retry-after"]);
  return [Number(headers["retry-after-ms"]), Number(after) * 1000, Date.parse(after) - Date.now()].find(
    (ms) => Number.isFinite(ms) && ms >= 0,
  );
}

/** The server said no: with a status, or without one from inside a stream. */
export function refused(
  endpoint: Endpoint,
  body: string,
  response?: { statusCode: number; headers: ReplyHeaders },
): ModelError {
  const { message, type, code, details } = readComplaint(body);
  const status = [type, code, details?.error_code].some((name) => BILLING_STOPS.has(name))
    ? 402
    : (response?.statusCode ??
      STATUS_BY_TYPE.get(type) ??
      STATUS_BY_TYPE.get(code) ??
      (typeof code === "number" && code >= 400 ? code : 500));
  // Gateways pass it on as 500. A rate limit can speak of tokens too, so no other status counts.
  const overflow =
    status === 413 ||
    ([400, 422, 500].includes(status) &&
      (OVERFLOW_CODES.has(code) || OVERFLOW_CODES.has(type) || OVERFLOW_WORDS.test(message)));
  const what = response ? `answered ${response.statusCode}` : "failed in mid-reply";
  return new ModelError(
    `${endpoint.url.origin} ${what} (${quote(message, endpoint)}). ${overflow ? SHORTEN : remedyFor(status, endpoint)}`,
    {
      overflow,
      retryable: !overflow && isTransient(status) && response?.headers["x-should-retry"] !== "false",
      billable: !response,
      retryAfterMs: response && retryAfterMs(response.headers),
    },
  );
}

export function windowFilled({ url, modelId }: Endpoint): ModelError {
  return new ModelError(`The reply from ${url.origin} filled the context window of ${modelId}. ${SHORTEN}`, {
    billable: true,
    overflow: true,
  });
}

export function unreachable(endpoint: Endpoint, reason: string): ModelError {
  return new ModelError(
    `${endpoint.url.origin} did not answer (${quote(reason, endpoint)}). Check the base URL, and that the server is up.`,
    { retryable: true },
  );
}

export function brokenOff(endpoint: Endpoint, reason: string): ModelError {
  return new ModelError(
    `The reply from ${endpoint.url.origin} broke off (${quote(reason, endpoint)}). Try again later.`,
    {
      retryable: true,
      billable: true,
    },
  );
}

export function notAModel(endpoint: Endpoint): ModelError {
  return new ModelError(`${endpoint.url.origin} answered with a web page. Correct the base URL.`);
}
