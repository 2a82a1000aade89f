import { compileSchema } from "@watchbill/platform/json-schema";
import { type AgentDefinition, messageOf, type Outcome, type ValidateOutput } from "@watchbill/protocol";
import { bound } from "./bound.ts";
import { type Objection, objection } from "./objection.ts";

const validators = new WeakMap<ValidateOutput, ReturnType<typeof compileSchema>>();

function flaw(check: ValidateOutput, { text, isError, sizeBytes }: Outcome): string | undefined {
  const size = sizeBytes || Buffer.byteLength(text);
  if (check.maxBytes && size > check.maxBytes)
    return `It has ${size} bytes, and the limit is ${check.maxBytes}.`;
  // A schema describes what the tool returns, not how it fails.
  if (!check.schema || isError) return undefined;
  if (sizeBytes) return "It is too long to be checked against its schema.";
  try {
    const validate = validators.get(check) ?? compileSchema(JSON.parse(check.schema));
    validators.set(check, validate);
    if (validate(JSON.parse(text))) return undefined;
    return `It does not meet its schema, at ${validate.errors?.[0]?.schemaPath}.`;
  } catch (error) {
    // The parser's message would quote what is being withheld.
    return error instanceof SyntaxError
      ? "It is not JSON."
      : `Its schema cannot be used: ${messageOf(error)}.`;
  }
}

export function checkOutput(
  agents: AgentDefinition[],
  tool: string,
  outcome: Outcome,
): Objection | undefined {
  for (const { agent, hook, check } of bound(agents, tool, "validateOutput")) {
    const found = flaw(check, outcome);
    if (found) return objection(agent, `${hook.message} ${found}`.trim());
  }
  return undefined;
}
