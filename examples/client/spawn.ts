import { Client } from "watchbill";

const child = new Client().agent("responder").spawn({
  name: "LogReader",
  systemPrompt: "You read logs and report the first error.",
  tools: ["read"],
});
const { text } = await child.execute("Look at checkout.log.");
console.log(text);
