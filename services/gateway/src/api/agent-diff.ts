import { toJson } from "@bufbuild/protobuf";
import { type AgentDefinition, AgentDefinitionSchema } from "@watchbill/protocol";
import { structuredPatch } from "diff";
import { stringify } from "yaml";

/** Comparing takes time in proportion to the square of this. */
const LINES_CHANGED_MAX = 1000;

function asYaml(value: object | undefined): string {
  return Object.values(value ?? {}).some((field) => field !== undefined)
    ? stringify(value, { lineWidth: 0 })
    : "";
}

function byName(items: unknown, heading: string): [string, string][] {
  return (Array.isArray(items) ? items : []).map(({ name, inputSchema, ...rest }) => [
    `${heading} ${name}`,
    asYaml({ ...rest, inputSchema: inputSchema && JSON.parse(inputSchema) }),
  ]);
}

/** Every field is in some section, so a field that is added later cannot change unseen. */
function sectionsOf(agent: AgentDefinition | undefined): Map<string, string> {
  if (!agent) return new Map();
  const json = Object(toJson(AgentDefinitionSchema, agent));
  const {
    promptTemplate = "",
    tools,
    skills,
    mode,
    maxIterations,
    budget,
    blockedTools,
    hooks,
    ...rest
  } = json;
  return new Map([
    ["prompt", `${promptTemplate.replace(/\n$/, "")}\n`],
    ["restrictions", asYaml({ mode, maxIterations, budget, blockedTools, hooks })],
    ...byName(tools, "tool"),
    ...byName(skills, "skill"),
    ["settings", asYaml(rest)],
  ]);
}

/** Lines as in a unified diff, under a heading for each part of the agent that differs. */
export function diffAgents(from: AgentDefinition | undefined, to: AgentDefinition | undefined): string {
  const [before, after] = [sectionsOf(from), sectionsOf(to)];
  const options = { context: 2, maxEditLength: LINES_CHANGED_MAX };
  return [...new Set([...after.keys(), ...before.keys()])]
    .flatMap((section) => {
      const patch = structuredPatch(
        "",
        "",
        before.get(section) ?? "",
        after.get(section) ?? "",
        "",
        "",
        options,
      );
      const hunks = patch?.hunks ?? [{ lines: [`\\ More than ${LINES_CHANGED_MAX} lines differ.`] }];
      return hunks.flatMap(({ lines }) => [`@@ ${section} @@`, ...lines]);
    })
    .join("\n");
}
