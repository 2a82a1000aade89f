import { ListRejectionsResponseSchema, ListRunsResponseSchema, RunSchema } from "@watchbill/protocol";
import type { Client, Paging } from "@watchbill/sdk";
import { conclude, follow } from "../follow.ts";
import { note, oneLine, print, printJson, table } from "../terminal/output.ts";
import { personAtTerminal } from "../terminal/question.ts";
import { describeRun, tokensOf } from "../terminal/report.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";

export function look<T>(invocation: Invocation, request: (client: Client) => Promise<T>): Promise<T> {
  return using(reconnect(invocation, "look"), (connection) => connection.ask(request));
}

export function noteNextPage(token: string | undefined): void {
  if (token) note(`There are more: add --page-token ${token}.`);
}

export async function listRuns({ limit, pageToken, ...invocation }: Invocation & Paging): Promise<number> {
  const page = await look(invocation, (client) => client.runs({ limit, pageToken }));
  const rows = page.runs.map(({ id, agentId, status, startedAt, usage, text, error }) => [
    id,
    oneLine(agentId, 40),
    status,
    startedAt,
    String(tokensOf(usage)),
    oneLine(error?.code ?? text, 50),
  ]);
  if (invocation.json) printJson(ListRunsResponseSchema, page);
  else
    print(
      rows.length > 0
        ? table([["ID", "AGENT", "STATUS", "STARTED", "TOKENS", "RESULT"], ...rows])
        : "No runs.",
    );
  noteNextPage(page.nextPageToken);
  return 0;
}

export async function showRun(id: string, invocation: Invocation): Promise<number> {
  const run = await look(invocation, (client) => client.run(id));
  if (invocation.json) printJson(RunSchema, run);
  else print(describeRun(run));
  return 0;
}

export function watchRun(id: string, invocation: Invocation): Promise<number> {
  return using(reconnect(invocation, "run"), async (connection) =>
    conclude(await follow(connection, id, { decider: personAtTerminal() }), invocation.json),
  );
}

export function cancelRun(id: string, invocation: Invocation): Promise<number> {
  return using(reconnect(invocation, "run"), async (connection) => {
    await connection.ask((client) => client.cancel(id));
    conclude(await follow(connection, id, { cancelled: true }), invocation.json);
    return 0;
  });
}

export async function listRejected({
  limit,
  pageToken,
  ...invocation
}: Invocation & Paging): Promise<number> {
  const page = await look(invocation, (client) => client.rejections({ limit, pageToken }));
  const entries = page.rejections.map(
    ({ id, time, error, body, sizeBytes }) =>
      `${time}  ${id}\n  ${oneLine(`${error?.code}: ${error?.message}`, 400)}\n  ${sizeBytes} bytes: ${oneLine(body, 200)}`,
  );
  if (invocation.json) printJson(ListRejectionsResponseSchema, page);
  else print(entries.join("\n\n") || "No dispatch has been refused.");
  noteNextPage(page.nextPageToken);
  return 0;
}
