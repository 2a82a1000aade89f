import { create } from "@bufbuild/protobuf";
import { userMessage } from "@watchbill/journal";
import { ChatMessageSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { messagesOf, rewrite } from "./messages.ts";

const message = (role, kind) => create(ChatMessageSchema, { role, blocks: [{ kind }] });
const whole = [
  userMessage("Go."),
  message("assistant", { case: "toolUse", value: { id: "a", name: "read", arguments: "{}" } }),
  message("user", { case: "toolResult", value: { id: "a", text: "A" } }),
];
const [asked, called, result] = whole.flatMap(messagesOf);
const spell = (one) => `${one.role} ${one.content.replace(/.*\n/, "")}`.trim();

test.each([
  ["nothing changed", [asked, called, result], undefined],
  [
    "a later system message is appended",
    [asked, called, result, { role: "system", content: "Focus." }],
    [3, "user Focus."],
  ],
  ["a changed result keeps its call", [asked, called, { ...result, content: "B" }], [2, "tool B"]],
  ["a call gets back a result", [asked, called], [2, "tool This result was left out."]],
  ["a result without its call becomes text", [asked, result], [1, "user A"]],
  [
    "the user speaks first",
    [called, result],
    [0, "user [Watchbill] Earlier turns were left out.", "assistant", "tool A"],
  ],
])("%s", (_why, wanted, expected) => {
  const change = rewrite(whole, wanted);
  expect(change && [change.head, ...change.messages.flatMap(messagesOf).map(spell)]).toEqual(expected);
});
