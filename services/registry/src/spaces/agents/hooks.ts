import { create } from "@bufbuild/protobuf";
import { Effect, type Hook, HookSchema, type ToolDefinition } from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import { listOf, text } from "../source/scalars.ts";
import { matchesName, toolsNamed } from "../tools/names.ts";

const ASKS_FROM = { low: Effect.READ, medium: Effect.WORKSPACE, high: Effect.RECONCILABLE };

const UNENFORCED =
  "only a list of preToolExecution hooks that check confirmUser or confirmDangerousCommands is enforced yet, " +
  "and the agent does not load without its hooks";

const common = {
  type: z.literal("preToolExecution", UNENFORCED).optional(),
  toolId: listOf(text.pipe(z.string().regex(/^[\w*-]+$/, "must be a tool's name, or a glob such as *")))
    .refine((tools) => tools.length > 0, "must name a tool, or be *")
    .default(["*"]),
  message: text.default(""),
};

const hook = z.discriminatedUnion(
  "check",
  [
    z.strictObject({
      ...common,
      check: z.literal("confirmUser"),
      riskLevel: z.enum(["low", "medium", "high"]).default("low"),
    }),
    z.strictObject({
      ...common,
      check: z.literal("confirmDangerousCommands"),
      patterns: z.array(text.pipe(z.string().min(1))).default([]),
    }),
  ],
  UNENFORCED,
);

export const hooksInput = z.array(hook, UNENFORCED);

export function readHooks(
  hooks: z.output<typeof hook>[],
  available: ToolDefinition[],
  fields: Fields,
): Hook[] {
  return hooks.map((given, index) => {
    const tools = given.toolId.flatMap((glob) => {
      const meant = toolsNamed(glob, available);
      if (meant.length > 0) return meant;
      // It is kept, because it also binds descendants in other spaces.
      if (!available.some(({ name }) => matchesName(glob, name)))
        fields.warn(["hooks", index, "toolId"], `no tool of this space matches "${glob}". Check the name.`);
      return [glob];
    });
    return create(HookSchema, {
      tools,
      message: given.message,
      check:
        given.check === "confirmUser"
          ? { case: "confirmUser", value: { from: ASKS_FROM[given.riskLevel] } }
          : { case: "confirmCommands", value: { patterns: given.patterns } },
    });
  });
}
