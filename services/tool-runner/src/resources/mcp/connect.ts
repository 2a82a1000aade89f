import {
  Client,
  type FetchLike,
  isJSONRPCRequest,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Agent, fetch, type RequestInit } from "undici";
import type { Host } from "../contract.ts";
import { causeOf, REPLY_BYTES_MAX, withVariables } from "../endpoint.ts";
import type { Declaration } from "./declaration.ts";

const PROBE_MS = 5000;
const STDERR_BYTES_MAX = 64 * 1024;

/** No connection is used twice, so none is stale when a write goes out. */
const dispatcher = new Agent({ pipelining: 0, maxResponseSize: REPLY_BYTES_MAX });

export async function connect(declared: Declaration, host: Host, signal: AbortSignal): Promise<Client> {
  let stderr = "";
  let transport: Transport;
  if ("url" in declared) {
    transport = new StreamableHTTPClientTransport(new URL(declared.url), {
      requestInit: { headers: withVariables(declared.headers, host) },
      fetch: ((url: string | URL, init?: RequestInit) => fetch(url, { ...init, dispatcher })) as FetchLike,
    });
  } else {
    const child = new StdioClientTransport({
      // The kernel then ends the server with the runner, even if the runner is killed.
      command: "setpriv",
      args: ["--pdeathsig", "KILL", "--", declared.command, ...declared.args],
      env: withVariables(declared.env, host),
      stderr: "pipe",
      maxBufferSize: REPLY_BYTES_MAX,
    });
    child.stderr?.on("data", (chunk) => {
      if (stderr.length < STDERR_BYTES_MAX) stderr += chunk;
    });
    transport = child;
  }
  const client = new Client(
    { name: "watchbill", version: "1" },
    { versionNegotiation: { mode: "auto", probe: "url" in declared ? {} : { timeoutMs: PROBE_MS } } },
  );
  try {
    await client.connect(transport, { timeout: declared.timeoutSeconds * 1000, signal });
    failWhenStreamsEnd(transport);
    return client;
  } catch (error) {
    await transport.close();
    // Whole lines only: half a credential would not be masked.
    throw new Error([causeOf(error), ...stderr.split("\n").slice(0, -1).slice(-20)].join("\n"));
  }
}

/** The client would wait out its timeout for a reply whose stream has gone. It ignores a second answer. */
function failWhenStreamsEnd(transport: Transport): void {
  const send = transport.send.bind(transport);
  transport.send = (message, options) =>
    send(message, {
      ...options,
      onRequestStreamEnd() {
        options?.onRequestStreamEnd?.();
        const error = { code: -32000, message: "The connection closed before the reply came." };
        if (isJSONRPCRequest(message)) transport.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
      },
    });
}
