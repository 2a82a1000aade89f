import { serveScriptedModel } from "@watchbill/scripted-model";
import { onTestFinished } from "vitest";

export const call = (tool, args = {}) => ({ tool, arguments: args });
export const invoke = (agent, task = "Go.") => call("invoke_agent", { agent, task });
export const calls = (...list) => ({ calls: list });

/** Each agent plays its replies in order, and then answers with all that its tools told it. */
export function plays(parts) {
  return (conversation) => {
    const reply = parts[/^Agent: (.+)$/m.exec(conversation.system)?.[1]]?.[conversation.turn - 1];
    if (typeof reply === "function") return reply(conversation);
    return reply ?? { text: conversation.results.map(({ text }) => text.trim()).join(" | ") || "Done." };
  };
}

export async function startModel(script) {
  const requests = [];
  const model = await serveScriptedModel((conversation) => {
    requests.push(conversation);
    return script(conversation);
  });
  onTestFinished(() => model.close());
  return { url: model.url, requests };
}

/** A reply that the model holds back until the test lets it go. */
export function held(reply) {
  let release;
  let reach;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  const play = async (conversation) => {
    reach();
    await released;
    return typeof reply === "function" ? reply(conversation) : reply;
  };
  return Object.assign(play, { reached, release });
}
