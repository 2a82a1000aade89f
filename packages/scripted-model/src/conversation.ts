import type { Message, Request } from "./format.ts";
import type { Conversation } from "./script.ts";

/** Pairs each result with its call, by the rules that every provider enforces. */
function pairResults(messages: Message[]): Conversation["results"] {
  const paired: Conversation["results"] = [];
  let open: Message["calls"] = [];
  function requireAnswered(): void {
    if (open[0]) throw new Error(`The tool call ${open[0].id} has no result right after it.`);
  }
  for (const { role, texts, calls, results } of messages) {
    for (const { id, text, isError } of results) {
      const call = open.find((candidate) => candidate.id === id);
      if (!call) throw new Error(`The tool result ${id} answers no call of the message before it.`);
      open = open.filter((other) => other !== call);
      paired.push({ tool: call.tool, arguments: call.arguments, text, isError });
    }
    if (role === "assistant" || texts.length > 0) requireAnswered();
    if (role === "assistant") open = calls;
  }
  requireAnswered();
  return paired;
}

export function conversationOf({ model, system, tools, messages }: Request, body: unknown): Conversation {
  if (new Set(tools).size < tools.length) throw new Error("Tool names must be unique.");
  const results = pairResults(messages);
  if (messages.at(-1)?.role !== "user") throw new Error("The conversation must end with a user message.");
  const userTexts = messages.flatMap(({ role, texts }) => (role === "user" ? texts : []));
  const turn = messages.filter(({ role }) => role === "assistant").length + 1;
  const reasoning = messages.flatMap((message) => message.reasoning);
  return { model, system, tools, turn, prompt: userTexts[0] ?? "", userTexts, results, reasoning, body };
}
