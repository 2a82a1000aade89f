import { expect, test } from "vitest";
import { speechOf } from "./speech.ts";

test.each([
  ["check a &amp;&amp; b &lt; c &amp;lt;", { to: "anybody", text: "check a && b < c &lt;" }],
  ["<@UAPP> ask <@UBEN>", { to: "app", text: "ask @UBEN" }],
  ["<http://db.example|db.example>", { to: "anybody", text: "db.example" }],
  ["<https://a.example/1|the graph>", { to: "anybody", text: "the graph (https://a.example/1)" }],
  ["<@UAPP2> look", undefined],
  ["<!here> look", undefined],
  ["<!subteam^S1|@sre> look", undefined],
  [" // <@UAPP> is wrong", undefined],
  [":+1: :tada:", undefined],
  ["<@UAPP>", undefined],
  ["", undefined],
])("%j", (text, speech) => {
  expect(speechOf({ text, appUser: "UAPP" })).toEqual(speech);
});
