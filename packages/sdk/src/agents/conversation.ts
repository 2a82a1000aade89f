import type { Message, Prompt, ToolReport } from "@watchbill/protocol";
import { asJson, canonical } from "./json.ts";
import { checkOptions, count, must, names } from "./options.ts";

/** What the model is to see next. `tools` and `window` stand until they are given again. */
export interface BuiltPrompt {
  messages: Message[];
  tools?: string[];
  window?: number;
}

const ROLES = ["system", "user", "assistant", "tool"];

const messages = must(
  `a list of {role, content}, where content is a string and role is ${ROLES.join(", ")}`,
  (value) =>
    Array.isArray(value) &&
    value.every((one) => ROLES.includes(one?.role) && typeof one.content === "string"),
);

export function checkPrompt(prompt: BuiltPrompt): BuiltPrompt {
  checkOptions("The prompt", prompt, { messages, tools: names, window: count }, ["messages"]);
  return asJson(prompt, "prompt") as unknown as BuiltPrompt;
}

export function messageOf({ id, text, isError }: ToolReport): Message {
  return { role: "tool", content: text, tool_call_id: id, is_error: isError };
}

/** Only what differs from the conversation as it stands, so that an unchanged history is only appended to. */
export function changeFrom(
  standing: { system: string; messages: Message[] },
  built: BuiltPrompt,
): Prompt | undefined {
  const { messages: all, ...settings } = built;
  const change: Prompt = settings;
  const system = all[0]?.role === "system" ? all[0].content : undefined;
  const rest = system === undefined ? all : all.slice(1);
  const [added, ...more] = rest.slice(standing.messages.length);
  const isKept = standing.messages.every((message, index) => canonical(message) === canonical(rest[index]));
  if (!isKept || more.length > 0 || (added && added.role !== "user")) return built;
  if (system !== undefined && system !== standing.system) change.system = system;
  if (added) change.note = added.content;
  return Object.keys(change).length > 0 ? change : undefined;
}

/** Passes the results of the last reply, if the history has any, through `process`. */
export async function withLastResults(
  history: Message[],
  process: (results: ToolReport[]) => Promise<ToolReport[]>,
): Promise<Message[]> {
  const at = history.findLastIndex(({ role }) => role === "assistant");
  const after = history.slice(at + 1);
  const results = (history[at]?.tool_calls ?? []).flatMap((call) => {
    const found = after.find(({ tool_call_id }) => tool_call_id === call.id);
    return found ? [{ ...call, text: found.content, isError: found.is_error ?? false }] : [];
  });
  if (results.length === 0) return history;
  const processed = await process(results);
  if (canonical(processed) === canonical(results)) return history;
  return [
    ...history.slice(0, at + 1),
    ...processed.map(messageOf),
    ...after.filter(({ role }) => role !== "tool"),
  ];
}
