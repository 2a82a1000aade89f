import { isDeepStrictEqual } from "node:util";
import { fromJson, type MessageInitShape } from "@bufbuild/protobuf";
import { type Value, ValueSchema } from "@bufbuild/protobuf/wkt";
import { type EntryInit, owedResults, type RunState } from "@watchbill/journal";
import {
  type AskSchema,
  type CallsSchema,
  callId,
  DISPATCH_BYTES_MAX,
  type Directive,
  failure,
  isStorable,
  type Json,
  NOT_STORABLE,
  type Prompt,
  type ToolCall,
  type ToolUse,
  WINDOW_MIN,
} from "@watchbill/protocol";
import { knownEffect, type Terms } from "../core/terms.ts";
import { rewrite, toolCallOf, toolUseOf } from "./messages.ts";

/** An id has four digits for a call's place in its turn. */
const TURN_CALLS_MAX = 10_000;

function textOf(value: Json, what: string): string {
  const text = JSON.stringify(value ?? null);
  if (Buffer.byteLength(text) <= DISPATCH_BYTES_MAX) return text;
  throw new Error(`Its ${what} is larger than ${DISPATCH_BYTES_MAX} bytes. Keep such data in the workspace.`);
}

function storable(value: Json, what: string): Value {
  if (!isStorable(value)) throw new Error(`Its ${what} ${NOT_STORABLE}.`);
  return fromJson(ValueSchema, JSON.parse(textOf(value, what)));
}

function callsOf(run: RunState, { agent }: Terms, uses: ToolUse[]): MessageInitShape<typeof CallsSchema> {
  if (run.callCount + uses.length > TURN_CALLS_MAX)
    throw new Error(`It made more than ${TURN_CALLS_MAX} calls in one turn.`);
  const ids = uses.map((_, at) => callId(run.started.id, run.turns, run.callCount + at));
  return {
    ids,
    uses: uses.map((use, at) => (use.id ? use : { ...use, id: `call_${run.turns}_${run.callCount + at}` })),
    effects: uses.map(({ name }) => knownEffect(agent, name)),
  };
}

function executing(run: RunState, terms: Terms, calls?: ToolCall[]): MessageInitShape<typeof CallsSchema> {
  const { held } = run;
  if (!held) throw new Error("It asked to run the calls of a reply, and there is no reply waiting.");
  // A call that is unchanged stays as the model wrote it, even if that is broken.
  const uses = calls?.map(
    (call) => held.find((use) => isDeepStrictEqual(toolCallOf(use), call)) ?? toolUseOf(call),
  );
  return {
    ...callsOf(run, terms, uses ?? held),
    replaced: uses !== undefined && !isDeepStrictEqual(uses, held),
  };
}

/** Only what differs is stored, since a change to the prompt or the tools loses the cache. */
function asking(
  run: RunState,
  { agent }: Terms,
  prompt: Prompt,
): [MessageInitShape<typeof AskSchema>, EntryInit[]] {
  const { messages, window, note } = prompt;
  if (window !== undefined && !(Number.isInteger(window) && window >= WINDOW_MIN))
    throw new Error(`Its window must be a whole number of at least ${WINDOW_MIN}.`);
  const granted = agent.tools.map(({ name }) => name);
  const unknown = prompt.tools?.find((name) => !granted.includes(name));
  if (unknown)
    throw new Error(`It offers the tool "${unknown}", which it is not granted. Add that to its tools.`);
  const names = agent.tools
    .filter(({ name, kind }) => kind.case === "final" || prompt.tools?.includes(name))
    .map(({ name }) => name);

  const firstOther = messages?.findIndex(({ role }) => role !== "system") ?? 0;
  if (firstOther < 0) throw new Error("Its prompt has no message for the model to answer.");
  const leading = messages?.slice(0, firstOther).map(({ content }) => content);
  const system = leading?.length ? leading.join("\n\n") : prompt.system;
  const change = messages && rewrite([...run.transcript, ...owedResults(run)], messages.slice(firstOther));
  const ask = {
    system: system === run.briefed?.system ? undefined : system,
    tools: prompt.tools && !isDeepStrictEqual(names, run.code.tools ?? granted) ? { names } : undefined,
    window,
    note,
  };
  return [ask, change ? [{ case: "folded", value: change }] : []];
}

/** The entries that store what code decided. Throws if it cannot be done. */
export function entriesOf(run: RunState, terms: Terms, directive: Directive): EntryInit[] {
  const kept = {
    state: directive.state === undefined ? undefined : textOf(directive.state, "state"),
    commits: directive.commits?.map((value) => storable(value, "commit")),
  };
  const noted: EntryInit = { case: "directed", value: kept };
  switch (directive.next) {
    case "again":
      return [noted];
    case "call": {
      const value = callsOf(
        run,
        terms,
        directive.calls.map((call) => toolUseOf({ ...call, id: "" })),
      );
      return [{ case: "directed", value: { ...kept, next: { case: "call", value } } }];
    }
    case "execute": {
      const value = executing(run, terms, directive.calls);
      return [{ case: "directed", value: { ...kept, next: { case: "execute", value } } }];
    }
    case "ask": {
      const [value, changes] = asking(run, terms, directive.prompt ?? {});
      return [...changes, { case: "directed", value: { ...kept, next: { case: "ask", value } } }];
    }
    case "done": {
      const { output } = directive;
      const flaw = terms.checkOutput?.(output);
      if (flaw) throw new Error(`Its output does not meet its JSON Schema: ${flaw}.`);
      const text = directive.text ?? (typeof output === "string" ? output : textOf(output, "output"));
      return [noted, { case: "answered", value: { text, output: storable(output, "output") } }];
    }
    case "fail":
      return [
        noted,
        { case: "halted", value: run.modelFailure ?? failure("AGENT_FAILED", String(directive.reason)) },
      ];
  }
}
