import { dialectOf } from "./dialect.ts";
import type { Format } from "./format.ts";

function refusal(status: number, message: string, names: object = {}): { status: number; body: object } {
  const type = status < 500 ? "invalid_request_error" : "server_error";
  return { status, body: { error: { message, type, code: null, ...names } } };
}

/** The errors that Chat Completions and Responses share. */
export const openAiErrors: Pick<Format, "error" | "refusals"> = {
  error: (status, message) => refusal(status, message).body,
  refusals: {
    billing: (model) =>
      dialectOf(model) === "deepseek"
        ? refusal(402, "Insufficient Balance")
        : refusal(429, "No credit is left.", {
            type: "insufficient_quota",
            code: "credit_balance_exhausted",
          }),
    overflow: (model) =>
      dialectOf(model)?.startsWith("openai")
        ? refusal(400, "The input does not fit.", { code: "context_length_exceeded" })
        : refusal(400, "This model's maximum context length is 131072 tokens. However, you requested more."),
  },
};
