// A scenario, as people write it. Every object is strict, because a misspelt key would check nothing.
import { rulesInput } from "@watchbill/protocol";
import { z } from "zod";
import { oneOrMore, textCheck } from "./match.ts";

const text = z.string("must be text, so put it in quotes");
const name = text.regex(/\S/, "must not be blank");
const values = z.record(z.string(), z.json());
const effect = z.enum(["read", "workspace", "idempotent", "reconcilable", "irreversible"]);
const state = z.enum(["proposed", "attempted", "verified", "denied", "failed", "uncertain"]);

const path = z
  .string()
  .refine(
    (given) => given.split("/").every((part) => !/^(|\.\.|\.git)$|[\\\0]/i.test(part)),
    "give a path inside the workspace, and outside .git",
  );
const files = z.record(path, z.union([text, z.instanceof(Uint8Array)], "must be text, or !!binary"));

/** Which calls are meant. */
const selector = { tool: name, agent: name.optional(), arguments: values.optional() };

const outcome = z
  .strictObject({
    verdict: z.enum(["allow", "ask", "deny", "record"]),
    rule: name,
    state,
    error: z.boolean(),
    result: textCheck,
  })
  .partial();

const callCheck = z.preprocess(
  (given) => (typeof given === "string" ? { tool: given } : given),
  outcome.extend(selector),
);

const expectations = z
  .strictObject({
    status: z.enum(["completed", "failed", "cancelled"]),
    error: name,
    text: textCheck,
    output: z.json(),
    system: textCheck,
    conversation: textCheck,
    calls: oneOrMore(callCheck),
    order: oneOrMore(callCheck),
    never: oneOrMore(callCheck),
    actions: z.array(callCheck),
    files: z.record(path, z.union([z.literal(false), textCheck])).refine(hasKeys, "name a file"),
  })
  .partial();

const scriptedCall = z.strictObject({
  tool: name,
  arguments: z.union([values, z.string()]).default({}),
  expect: outcome.refine(hasKeys, "say what is expected").optional(),
});

const reply = z.preprocess(
  (given) => (typeof given === "string" ? { text: given } : given),
  z
    .strictObject({
      for: name,
      text,
      calls: oneOrMore(scriptedCall),
      stop: z.enum(["length", "refusal"]),
      fail: name,
    })
    .partial(),
);

const step = {
  prompt: name,
  replies: z.record(z.string(), oneOrMore(reply)).default({}),
  expect: expectations.default({}),
};

const decision = z.enum(["approve", "deny"]);
const approval = z.preprocess(
  (given) => (typeof given === "string" ? { decision: given } : given),
  z.strictObject({ ...selector, tool: name.optional(), decision, reason: text.optional() }),
);

const result = z.strictObject({
  ...selector,
  text,
  error: z.boolean().optional(),
  state: state.exclude(["proposed"]).optional(),
});

const resource = z.strictObject({
  kind: z.enum(["kubernetes", "prometheus", "loki", "http", "mcp"]),
  tools: z
    .array(z.strictObject({ name, description: text, effect, schema: values.default({ type: "object" }) }))
    .optional(),
});

const commit = z.strictObject({ message: name, date: z.iso.datetime({ offset: true }).optional(), files });

export const scenarioFormat = z
  .strictObject({
    name: name.optional(),
    agent: name,
    ...step,
    history: z.array(z.strictObject({ role: z.enum(["user", "assistant"]), content: name })).default([]),
    context: values.optional(),
    mode: z.enum(["propose", "approve", "auto"]).default("approve"),
    timeoutSeconds: z.number().positive().optional(),
    commits: z.array(commit).default([]),
    files: files.default({}),
    approvals: oneOrMore(approval).default([]),
    answers: oneOrMore(name).default([]),
    results: z.array(result).optional(),
    resources: z.record(z.string().regex(/^[A-Za-z][\w-]{0,31}$/), resource).default({}),
    rules: rulesInput.default([]),
    grants: z.record(name, z.strictObject({ effect, spaces: z.array(name).default([]) })).default({}),
    followUps: z.array(z.strictObject({ agent: name.optional(), ...step })).default([]),
  })
  .refine(({ resources, results }) => results || !hasKeys(resources), {
    path: ["resources"],
    message: "a test never reaches a resource, so give its results under `results`",
  });

export type Written = z.output<typeof scenarioFormat>;
export type Expectations = z.output<typeof expectations>;
export type CallCheck = z.output<typeof callCheck>;
export type Reply = z.output<typeof reply>;

export function hasKeys(value: object): boolean {
  return Object.keys(value).length > 0;
}
