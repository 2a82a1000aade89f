import { create, type JsonObject } from "@bufbuild/protobuf";
import { z } from "zod";
import { Fault, messageOf } from "./fault.ts";
import { type Dispatch, DispatchSchema, type Run, RunSchema } from "./gen/watchbill/v1/api_pb.ts";
import { ROOT_ID } from "./ids.ts";
import { describeIssues } from "./issues.ts";
import { isStorable, NOT_STORABLE } from "./json.ts";
import { DISPATCH_BYTES_MAX } from "./limits.ts";
import { MODES } from "./vocabulary.ts";

export const modeInput = z.enum(["propose", "approve", "auto"]).transform((name) => MODES[name]);

/** A budget as people write it, in a dispatch, an agent's file or the deployment's. */
export const budgetInput = z
  .strictObject({
    maxTurns: z.int().positive(),
    maxTokens: z.int().positive(),
    maxCostUsd: z.number().nonnegative(),
    maxSeconds: z.number().positive(),
    maxDepth: z.int().nonnegative().max(16),
    maxRuns: z.int().positive(),
    maxChildren: z.int().nonnegative().max(10_000),
  })
  .partial();

export const LABELS_MAX = 32;

export const labelsInput = z
  .record(z.string().regex(/^[A-Za-z][\w./-]{0,62}$/), z.string().max(256))
  .refine((labels) => Object.keys(labels).length <= LABELS_MAX, `use at most ${LABELS_MAX} labels`);

const message = z.object({
  role: z.enum(["user", "assistant"]),
  content: z.preprocess(
    (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
    z
      .array(z.object({ type: z.literal("text"), text: z.string().regex(/\S/, "must not be blank") }), {
        error: 'expected a string or a list of {"type": "text", "text": "…"}',
      })
      .min(1),
  ),
});

const spawn = z.strictObject({
  name: z.string().max(100).regex(/\S/, "must not be blank"),
  systemPrompt: z.string().regex(/\S/, "must not be blank"),
  tools: z
    .array(z.string())
    .transform((names) => ({ names }))
    .optional(),
});

// Strict, because a misspelt "budget" or "mode" would silently lift a restriction.
const dispatchInput = z.strictObject({
  type: z.literal("dispatch").nullish(),
  id: z.string().regex(ROOT_ID, "use 1 to 128 letters, digits, _ or -").nullish(),
  agentID: z.string().min(1).max(256),
  messages: z
    .array(message)
    .min(1)
    .refine((all) => all.at(-1)?.role !== "assistant", "the last message must be the user's"),
  followUp: z.string().regex(ROOT_ID, "give the id of a finished run").nullish(),
  spawn: spawn.nullish(),
  mode: modeInput.nullish(),
  budget: budgetInput.nullish(),
  context: z
    .record(z.string(), z.unknown())
    .refine((value) => isStorable(value), NOT_STORABLE)
    .nullish(),
  labels: labelsInput.nullish(),
  traceparent: z.string().max(256).nullish(),
});

/** A dispatch as a program writes it. */
export type DispatchInput = Omit<z.input<typeof dispatchInput>, "messages"> & {
  messages: { role: "user" | "assistant"; content: string | { type: "text"; text: string }[] }[];
};

export function dispatchJsonSchema(): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(dispatchInput, {
    io: "input",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema !== message) return;
      // The shorthand is expanded before the check, where zod cannot see it.
      const properties = Object(jsonSchema.properties);
      properties.content = { anyOf: [{ type: "string", pattern: "\\S" }, properties.content] };
    },
  });
  return schema;
}

export function readJson(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch (error) {
    throw new Fault(
      "INVALID_REQUEST",
      `body: not JSON in UTF-8 (${messageOf(error)}). Send one JSON object.`,
    );
  }
}

function fieldsOf(body: Uint8Array): Record<string, unknown> {
  try {
    return Object(readJson(body));
  } catch {
    return {};
  }
}

function tooLarge(body: Uint8Array): Fault {
  const fields = fieldsOf(body);
  const size = (name: string): number =>
    isStorable(fields[name]) ? (JSON.stringify(fields[name])?.length ?? 0) : body.length;
  const field = ["messages", "context", "spawn"].find((name) => size(name) > body.length / 2) ?? "body";
  return new Fault(
    "INVALID_REQUEST",
    `${field}: makes the dispatch ${body.length} bytes, and the limit is ${DISPATCH_BYTES_MAX}. ` +
      "Send less, and let the agent's tools read the rest.",
  );
}

/**
 * Reads a dispatch from the JSON that callers send. Throws INVALID_REQUEST, naming the field.
 * `value` is what the body was written from, if we wrote it: it can hold a NaN, which the text cannot.
 */
export function parseDispatch(body: Uint8Array, value?: object): Dispatch {
  if (body.length > DISPATCH_BYTES_MAX) throw tooLarge(body);
  const { data, error } = dispatchInput.safeParse(value ?? readJson(body));
  if (error)
    throw new Fault("INVALID_REQUEST", `${describeIssues(error)}. Correct the dispatch and resend it.`);
  if (data.spawn && data.followUp) {
    throw new Fault(
      "INVALID_REQUEST",
      "spawn: cannot be combined with followUp. Leave it out: a follow-up goes to the same child.",
    );
  }
  return create(DispatchSchema, {
    id: data.id ?? "",
    agentId: data.agentID,
    messages: data.messages.map(({ role, content }) => ({
      role,
      blocks: content.map(({ text }) => ({ kind: { case: "text" as const, value: text } })),
    })),
    mode: data.mode ?? undefined,
    budget: data.budget ?? undefined,
    context: (data.context ?? undefined) as JsonObject | undefined,
    labels: data.labels ?? undefined,
    followUp: data.followUp ?? "",
    spawn: data.spawn ?? undefined,
    traceparent: data.traceparent ?? "",
  });
}

/** A refusal in the shape of a result, for callers that wait for one. */
export function refusedRun(about: { id?: string; agentId: string }, fault: Fault): Run {
  return create(RunSchema, { ...about, status: "failed", usage: { costUsd: 0 }, error: fault.failure });
}

/** What can be saved from a refused dispatch, so that its sender can be told. */
export function salvageDispatch(body: Uint8Array): { id?: string; agentId: string } {
  const { id, agentID } = fieldsOf(body);
  return {
    id: typeof id === "string" && ROOT_ID.test(id) ? id : undefined,
    agentId: typeof agentID === "string" ? agentID.slice(0, 256) : "",
  };
}
