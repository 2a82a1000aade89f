import { Client } from "watchbill";

const client = new Client(); // WATCHBILL_URL and WATCHBILL_TOKEN
const run = await client.agent("responder").execute("Why is checkout slow?", { budget: { maxCostUsd: 1 } });
console.log(run.status, run.error?.message ?? run.text);

const next = await client.followUp(run.id, "Since when?");
for await (const event of client.events(next.id)) {
  if (event.type === "text") console.log(`${event.agentID}: ${event.text}`);
}
