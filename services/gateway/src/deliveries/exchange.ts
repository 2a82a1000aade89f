import { Agent, request } from "undici";
import { DeliveryError } from "./contract.ts";

const dispatcher = new Agent();

interface Exchange {
  headers: Record<string, string>;
  /** JSON, which makes it a POST. */
  body?: string;
  timeoutSeconds: number;
  signal: AbortSignal;
  /** The statuses at which trying again is of no use. */
  permanent: number[];
  /** The answer is read only if this is given. */
  answerBytesMax?: number;
}

export function retryAfterMs(header: string, nowMs: number): number | undefined {
  const waitMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs;
  return waitMs > 0 ? waitMs : undefined;
}

/** One request, with no redirect. A path or an answer may hold a credential, so an error names only the host. */
export async function exchange(url: URL, options: Exchange): Promise<string> {
  const { body, timeoutSeconds, permanent, answerBytesMax } = options;
  const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  try {
    const answer = await request(url, {
      dispatcher,
      method: body ? "POST" : "GET",
      headers: { "user-agent": "watchbill", "content-type": "application/json", ...options.headers },
      body,
      signal: AbortSignal.any([options.signal, timeout]),
    });
    const { statusCode, headers } = answer;
    if (statusCode < 300 && answerBytesMax) {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of answer.body) {
        size += chunk.length;
        if (size > answerBytesMax)
          throw new DeliveryError(`${url.host} answered with over ${answerBytesMax} bytes.`);
        chunks.push(chunk);
      }
      return Buffer.concat(chunks).toString();
    }
    // The status has said it all, however the rest goes.
    void answer.body.dump().catch(() => {});
    if (statusCode < 300) return "";
    const hint = statusCode < 400 ? " Redirects are not followed, so configure the final URL." : "";
    throw new DeliveryError(`${url.host} answered ${statusCode}.${hint}`, {
      permanent: permanent.includes(statusCode),
      retryAfterMs: retryAfterMs(String(headers["retry-after"] ?? ""), Date.now()),
    });
  } catch (error) {
    if (error instanceof DeliveryError) throw error;
    if (timeout.aborted) throw new DeliveryError(`${url.host} did not answer in ${timeoutSeconds} s.`);
    const code = error instanceof Error && "code" in error ? error.code : "no answer";
    throw new DeliveryError(`The request to ${url.host} failed: ${code}.`);
  }
}
