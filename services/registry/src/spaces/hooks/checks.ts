import { posix } from "node:path";
import { compileSchema } from "@watchbill/platform/json-schema";
import { z } from "zod";
import { anyCase, flag, listOf, numeric, text } from "../source/scalars.ts";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const PERIOD = /^(\d+(?:\.\d+)?)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)$/;

const period = z
  .preprocess(
    (value) => {
      const [, count = 1, unit = ""] = PERIOD.exec(String(value).toLowerCase()) ?? [];
      return unit ? Number(count) * (UNIT_SECONDS[unit.charAt(0)] ?? 0) : value;
    },
    numeric(
      z
        .number("must be seconds, or a period such as minute or 10m")
        .positive()
        .max(31 * 86_400),
    ),
  )
  .meta({ type: ["number", "string"] });

const workspacePath = text
  .pipe(z.string().min(1))
  .transform((path) =>
    posix
      .normalize(path.replace(/^(\/workspace|\{\{ *(projectPath|context\.project\.path) *\}\})(?=\/|$)/, "."))
      .replace(/(?<=.)\/(\*\*)?$/, ""),
  )
  .refine(
    (path) => !/^[/~]|^\.\.(\/|$)|[*?{\\\0]/.test(path),
    "must be a file or folder inside the workspace, with no wildcard",
  );

/** Compiled as the gate will compile it, so that a mistake shows now and not on the first call. */
function isUsable(schema: Record<string, unknown>): boolean {
  try {
    compileSchema(schema);
    return true;
  } catch {
    return false;
  }
}

const toolGlobs = listOf(
  text.pipe(z.string().regex(/^[\w*-]+$/, "must be a tool's name, or a glob such as *")),
)
  .refine((tools) => tools.length > 0, "must name a tool, or be *")
  .optional();

const common = {
  id: text.optional(),
  name: text.optional(),
  description: text.optional(),
  enabled: flag.default(true),
  toolId: toolGlobs,
  tools: toolGlobs,
  message: text.default(""),
};

const BEFORE = ["preToolExecution", "pre_tool"] as const;
export const AFTER = ["postToolExecution", "post_tool"] as const;
const before = { ...common, type: z.enum(BEFORE, "must be preToolExecution for this check").optional() };

export const commandFields = {
  command: text.pipe(z.string().min(1)),
  timeout: numeric(z.number().positive().max(600, "is in seconds, and at most 600")).default(60),
};

// Strict, because a misspelt option would check less than was meant.
export const hookInput = z.discriminatedUnion(
  "check",
  [
    z.strictObject({
      ...before,
      check: z.literal("confirmUser"),
      riskLevel: anyCase(z.enum(["low", "medium", "high"])).default("low"),
    }),
    z.strictObject({
      ...before,
      check: z.literal("confirmDangerousCommands"),
      patterns: z.array(text.pipe(z.string().min(1))).default([]),
    }),
    z
      .strictObject({
        ...common,
        type: z.enum(AFTER, "must be postToolExecution for this check").optional(),
        check: z.literal("validateOutput"),
        maxSize: numeric(z.int("must be a number of bytes").positive()).optional(),
        schema: z.looseObject({}).refine(isUsable, "must be a valid JSON Schema (2020-12)").optional(),
      })
      .refine(({ maxSize, schema }) => maxSize || schema, "needs maxSize or schema"),
    z.strictObject({
      ...before,
      check: z.literal("rateLimit"),
      max: numeric(z.int("must be a number of calls").min(1).max(1000)),
      per: period.default(60),
    }),
    z.strictObject({
      ...before,
      check: z.literal("sandbox"),
      paths: listOf(workspacePath)
        .refine((paths) => paths.length > 0, "must name a path")
        .default(["."]),
    }),
    z.strictObject({
      ...common,
      check: z.literal("command").optional(),
      ...commandFields,
      type: z.enum([...BEFORE, ...AFTER], "must be pre_tool or post_tool"),
    }),
  ],
  "must be confirmUser, confirmDangerousCommands, validateOutput, rateLimit or sandbox, unless the hook has a command",
);

export type GivenHook = z.output<typeof hookInput>;
