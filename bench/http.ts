import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

// Cheaper than fetch, which matters because the load generator shares its cores with what it measures.
const agent = new Agent({ keepAlive: true });

export async function post<Reply>(
  url: string,
  body: unknown,
  headers: Record<string, string> = {},
): Promise<Reply> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(
      url,
      { method: "POST", agent, headers: { "content-type": "application/json", ...headers } },
      resolve,
    )
      .on("error", reject)
      .end(JSON.stringify(body));
  });
  const reply = await text(response);
  if ((response.statusCode ?? 500) >= 300)
    throw new Error(`${url} answered ${response.statusCode}: ${reply}`);
  return JSON.parse(reply);
}
