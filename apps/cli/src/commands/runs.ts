import { rootOf } from "@watchbill/protocol";
import type { Client, Paging, RunFilter } from "@watchbill/sdk";
import { conclude, follow } from "../follow.ts";
import { readHistory } from "../report/history.ts";
import { note, oneLine, print, printData, table } from "../terminal/output.ts";
import { personAtTerminal } from "../terminal/question.ts";
import { describeRun, tokensOf } from "../terminal/report.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";

export function look<T>(invocation: Invocation, request: (client: Client) => Promise<T>): Promise<T> {
  return using(reconnect(invocation, "look"), (connection) => connection.ask(request));
}

export function noteNextPage(token: string | undefined): void {
  if (token) note(`There are more: add --page-token ${token}.`);
}

export async function listRuns(invocation: Invocation & RunFilter): Promise<number> {
  const { limit, pageToken, status, agent, label, since, until, search } = invocation;
  const page = await look(invocation, (client) =>
    client.runs({ limit, pageToken, status, agent, label, since, until, search }),
  );
  const rows = page.runs.map(({ id, agentID, status, startedAt, usage, text, error }) => [
    id,
    oneLine(agentID, 40),
    status,
    startedAt,
    String(tokensOf(usage)),
    oneLine(error?.code ?? text, 50),
  ]);
  if (invocation.json) printData(page);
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
  if (invocation.json) printData(await look(invocation, (client) => client.run(id)));
  else {
    const { run, timeline } = await look(invocation, (client) => readHistory(client, id));
    print(describeRun(run, timeline));
  }
  return 0;
}

export function watchRun(id: string, invocation: Invocation): Promise<number> {
  return using(reconnect(invocation, "run"), async (connection) => {
    const run = await follow(connection, id, { decider: personAtTerminal() });
    if (invocation.json) return conclude(run, true);
    // Following stops as soon as it knows that the run is stuck, which may be early in its events.
    const { timeline } = await connection.ask((client) => readHistory(client, id));
    return conclude(run, false, timeline);
  });
}

export function cancelRun(id: string, invocation: Invocation): Promise<number> {
  return using(reconnect(invocation, "run"), async (connection) => {
    await connection.ask((client) => client.cancel(id));
    conclude(await follow(connection, id, { cancelled: true }), invocation.json);
    return 0;
  });
}

/** Gives a run some text. It is sent only once, since a second steer would be read twice. */
function tell(id: string, text: string, as: "steer" | "answer", invocation: Invocation): Promise<number> {
  const root = rootOf(id);
  return using(reconnect(invocation, "run"), async (connection) => {
    const client = await connection.ask((client) => client.run(root).then(() => client));
    const steeredAt = as === "steer" ? new Date().toISOString() : undefined;
    const run = await client[as](id, text);
    // With no other instance to carry the run on, the text would lie unread.
    if ((await connection.advert())?.pid === process.pid)
      return conclude(
        await follow(connection, root, { decider: personAtTerminal(), steeredAt }),
        invocation.json,
      );
    if (invocation.json) printData(run);
    else print(`Sent to ${run.id}. Follow it with \`watchbill runs watch ${root}\`.`);
    return 0;
  });
}

export function answerRun(questionId: string, text: string, invocation: Invocation): Promise<number> {
  return tell(questionId, text, "answer", invocation);
}

export function steerRun(id: string, text: string, invocation: Invocation): Promise<number> {
  return tell(id, text, "steer", invocation);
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
  if (invocation.json) printData(page);
  else print(entries.join("\n\n") || "No dispatch has been refused.");
  noteNextPage(page.nextPageToken);
  return 0;
}
