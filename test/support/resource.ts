// For the tests of every kind that speaks HTTP.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { messageOf } from "@watchbill/protocol";
import { onTestFinished } from "vitest";
import type { CallContext, Kind, Resource } from "../../services/tool-runner/src/resources/contract.ts";
import type { ToolOutput } from "../../services/tool-runner/src/tools/tool.ts";

type Received = Pick<IncomingMessage, "method" | "url" | "headers"> & { body: string };

export async function listen(
  answer: (request: Received, response: ServerResponse) => unknown,
): Promise<{ url: string; received: Received[]; stop(): void }> {
  const received: Received[] = [];
  const server = createServer(async (request, response) => {
    const one = {
      method: request.method,
      url: request.url,
      headers: request.headers,
      body: await text(request),
    };
    received.push(one);
    answer(one, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = (): void => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received, stop };
}

/** The resource "api". Its calls end as the runner would report them. */
export function opened(
  kind: Kind,
  declaration: unknown,
  env: Record<string, string> = {},
): Resource & { call(name: string, input?: object, signal?: AbortSignal): Promise<ToolOutput> } {
  const resource = kind.open(declaration, { name: "api", env, conceal: (secret) => secret });
  onTestFinished(() => resource.close?.());
  let listed: ReturnType<Resource["operations"]> | undefined;
  return {
    ...resource,
    async call(name, input = {}, signal = new AbortController().signal) {
      listed ??= resource.operations();
      const operation = (await listed).find(({ definition }) => definition.name === name);
      if (!operation) throw new Error(`There is no ${name}.`);
      return operation.run(input, { callId: "call", signal } as CallContext).then(
        (output) =>
          typeof output === "string" ? { text: output, isError: false, interrupted: false } : output,
        (error) => ({ text: messageOf(error), isError: true, interrupted: false }),
      );
    },
  };
}
