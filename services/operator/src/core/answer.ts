import { fromJson, type JsonValue } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { type CallState, type Turn, textOf, usesOf } from "@watchbill/journal";
import {
  type Answer,
  FINAL_TOOL,
  isStorable,
  messageOf,
  NOT_STORABLE,
  parseArguments,
  StopReason,
} from "@watchbill/protocol";
import { kindOf, type Terms } from "./terms.ts";

/** An answer, or what the model is told is wrong with it. */
export type Offer = { answer: Omit<Answer, "$typeName"> } | { flaw: string };

function structured(value: JsonValue, check: NonNullable<Terms["checkOutput"]>): Offer {
  const flaw = isStorable(value) ? check(value) : `it ${NOT_STORABLE}`;
  if (flaw) return { flaw: `The answer does not meet its JSON Schema: ${flaw}.` };
  return { answer: { text: JSON.stringify(value), output: fromJson(ValueSchema, value) } };
}

const MARKERS = /^(?:\s*\[STEP \d+ \w+\])+/;

/** Models put JSON in a code fence, or after their plan and its markers, however they are asked. */
function jsonIn(text: string): JsonValue {
  const fenced = /^```(?:json)?[ \t]*\r?\n(.*?)^```/ims.exec(text)?.[1];
  const bare = text.replace(/^\s*<plan>.*?<\/plan>/s, "").replace(MARKERS, "");
  return JSON.parse(fenced ?? bare);
}

function inText(text: string, { agent, checkOutput }: Terms): Offer {
  if (kindOf(agent, FINAL_TOOL) === "final")
    return {
      flaw: `A reply without a call does not end this run. Go on, or call ${FINAL_TOOL} with your answer.`,
    };
  if (!text.trim()) return { flaw: "Your reply was empty. Go on, or give your answer." };
  if (!checkOutput) return { answer: { text } };
  try {
    return structured(jsonIn(text), checkOutput);
  } catch (error) {
    return { flaw: `The answer is not JSON (${messageOf(error)}). Reply with the JSON alone.` };
  }
}

/** `final` has no effect, so the loop judges it itself. */
export function inFinalCall({ use }: CallState, turnCalls: number, { checkOutput }: Terms): Offer {
  if (turnCalls > 1)
    return { flaw: `Call ${FINAL_TOOL} alone, once you have seen your other calls' results.` };
  const { values, problem } = parseArguments(use.arguments);
  const { answer } = values;
  if (problem) return { flaw: problem };
  if (checkOutput && answer !== undefined) return structured(answer, checkOutput);
  return typeof answer === "string" && answer.trim()
    ? { answer: { text: answer } }
    : { flaw: 'Give your whole answer in the argument "answer".' };
}

/** What a complete turn offers as the run's answer, if anything. */
export function offerIn({ blocks, calls }: Turn, terms: Terms): Offer | undefined {
  const final = calls.find(({ use }) => kindOf(terms.agent, use.name) === "final");
  if (final) return inFinalCall(final, calls.length, terms);
  return usesOf({ blocks, stop: StopReason.COMPLETE }).length > 0 ? undefined : inText(textOf(blocks), terms);
}
