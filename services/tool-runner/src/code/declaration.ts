import {
  describeIssues,
  EFFECTS,
  Fault,
  FINAL_TOOL,
  INVOKE_TOOL,
  messageOf,
  RESOURCE_MARK,
} from "@watchbill/protocol";
import { z } from "zod";
import { AUXILIARY, BUILTINS } from "../tools/index.ts";

const TAKEN = [
  ...[...BUILTINS, ...AUXILIARY].map(({ definition }) => definition.name),
  ...[INVOKE_TOOL, FINAL_TOOL, "spawn_agent", "ask_user", "docker_run"],
];

export type Act = (args: unknown, context: object) => unknown;

const act = z.custom<Act>((value) => typeof value === "function", "give a function");

const need = z.strictObject({
  binding: z.string().min(1),
  kind: z.string().transform((kind) => (kind === "sandbox-pool" ? "sandbox" : kind)),
  ops: z.array(z.string()).min(1),
});

const schema = z.looseObject({ type: z.literal("object") }).transform((given, { issues }) => {
  try {
    const text = JSON.stringify(given);
    return { text, input: z.fromJSONSchema(JSON.parse(text)) };
  } catch (error) {
    issues.push({ code: "custom", input: given, message: messageOf(error) });
    return z.NEVER;
  }
});

// Strict, because a misspelt "probe" or "needs" would otherwise be dropped in silence.
const declaration = z.strictObject({
  name: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,57}$/, "use up to 58 letters, digits, _ or -")
    .refine((name) => !name.includes(RESOURCE_MARK), `leave out "${RESOURCE_MARK}"`)
    .refine((name) => !TAKEN.includes(name) && !name.startsWith("mcp__"), "is taken"),
  version: z.string().min(1),
  description: z.string().min(1).max(4000),
  schema,
  maxEffect: z
    .enum(["read", "workspace", "idempotent", "reconcilable", "irreversible"])
    .default("irreversible")
    .transform((name) => EFFECTS[name]),
  needs: z
    .array(need)
    .refine((all) => new Set(all.map(({ binding }) => binding)).size === all.length, "name each binding once")
    .default([]),
  run: act,
  probe: act.optional(),
});

export type Need = z.output<typeof need>;
export type Declaration = z.output<typeof declaration> & { file: string };

export function readDeclaration(name: string, tool: object, file: string): Declaration {
  const { data, error } = declaration.safeParse(tool);
  if (data) return { ...data, file, run: data.run.bind(tool), probe: data.probe?.bind(tool) };
  throw new Fault(
    "INVALID_SETTINGS",
    `${file}: the tool ${name}: ${describeIssues(error)}. See docs/code-tools.md.`,
  );
}
