import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server that keeps what it is sent. `answer` gives a status, or nothing if it sees to the response itself. */
export async function startReceiver(answer = () => 204) {
  const got = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    const one = { method, url, headers, body, json: body && JSON.parse(body), atMs: Date.now() };
    got.push(one);
    const status = await answer(one, response);
    if (status) response.writeHead(status).end();
  });
  const listen = (port) => once(server.listen(port, "127.0.0.1"), "listening");
  function down() {
    server.close();
    server.closeAllConnections();
  }
  await listen(0);
  onTestFinished(down);
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, got, down, up: () => listen(port) };
}
