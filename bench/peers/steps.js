// The two effects that a peer has to make durable.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import OpenAI from "openai";

const client = new OpenAI({ baseURL: process.env.MODEL_URL, apiKey: "mock", maxRetries: 0 });

function tool(name, required) {
  const properties = Object.fromEntries(required.map((key) => [key, { type: "string" }]));
  return { type: "function", function: { name, parameters: { type: "object", properties, required } } };
}

const tools = [tool("read", ["path"]), tool("invoke_agent", ["agent", "task"])];

/** Gathers the chunks by hand, which costs the peer less than the SDK's stream helper would. */
export async function askModel(messages) {
  const stream = await client.chat.completions.create({ model: "mock", stream: true, messages, tools });
  const calls = [];
  let content = "";
  for await (const { choices } of stream) {
    content += choices[0].delta.content ?? "";
    for (const { index, ...piece } of choices[0].delta.tool_calls ?? []) {
      if (calls[index]) calls[index].function.arguments += piece.function.arguments;
      else calls[index] = piece;
    }
  }
  return { role: "assistant", content, ...(calls.length > 0 && { tool_calls: calls }) };
}

export function read(path) {
  return readFile(join(process.env.WORKSPACE, path), "utf8");
}
