import { type Call, nextMove } from "./task.ts";

export interface Message {
  role: string;
  content: string | { text: string }[];
}

const HEAD = { id: "chatcmpl-mock", object: "chat.completion.chunk", created: 0, model: "mock" };
const USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

function textOf({ content }: Message): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

/** A call comes in three pieces: its name, and each half of its arguments. */
function callDeltas(call: Call, index: number, id: string): object[] {
  const json = JSON.stringify(call.arguments);
  const half = Math.floor(json.length / 2);
  return [
    { id, type: "function", function: { name: call.name, arguments: "" } },
    { function: { arguments: json.slice(0, half) } },
    { function: { arguments: json.slice(half) } },
  ].map((piece) => ({ tool_calls: [{ index, ...piece }] }));
}

/** The body of a streamed Chat Completions reply. Text comes a word at a time. */
export function complete(messages: Message[]): string {
  const [prompt = ""] = messages.filter(({ role }) => role === "user").map(textOf);
  const results = messages.filter(({ role }) => role === "tool").map(textOf);
  const move = nextMove(JSON.parse(prompt), results);
  const isText = typeof move === "string";
  const deltas = isText
    ? move.split(/(?<= )/).map((content) => ({ content }))
    : move.flatMap((call, index) => callDeltas(call, index, `call_${results.length + index}`));
  const chunks = [
    ...[{ role: "assistant" }, ...deltas].map((delta) => ({
      choices: [{ index: 0, delta, finish_reason: null }],
    })),
    { choices: [{ index: 0, delta: {}, finish_reason: isText ? "stop" : "tool_calls" }], usage: USAGE },
  ];
  return [...chunks.map((chunk) => JSON.stringify({ ...HEAD, ...chunk })), "[DONE]"]
    .map((data) => `data: ${data}\n\n`)
    .join("");
}
