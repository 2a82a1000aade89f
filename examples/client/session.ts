import { Client } from "watchbill";

const client = new Client();
const session = await client.agent("responder").start("Free some disk space.");

session.subscribe(({ approval, question }) => {
  if (approval) {
    const decision = approval.tool === "rotate-logs" ? "approve" : "deny";
    client.decide(approval.id, decision).catch(console.error);
  }
  if (question) client.answer(question.id, "Only on staging.").catch(console.error);
});
await session.result;

for (const { text } of session.reasoning) console.log(text);
for (const { tool, state } of session.toolCalls) console.log(tool, state);
console.log(session.text);
