import { z } from "zod";
import { agentInput } from "./agents/agent.ts";
import { hookFileInput } from "./hooks/hooks.ts";
import { spaceInput } from "./settings/settings.ts";
import { skillInput } from "./skills/skill.ts";
import { toolInput } from "./tools/custom-tool.ts";

const READERS = {
  agent: ["An agent's front matter", agentInput],
  tool: ["A tool's front matter", toolInput],
  skill: ["A skill's front matter", skillInput],
  hooks: ["A file in agent/hooks", hookFileInput],
  space: ["A space.yaml", spaceInput],
} as const;

/** JSON Schemas for editors, by file name. Draft 7 is the one that they all read. */
export function editorSchemas(): [string, object][] {
  return Object.entries(READERS).map(([name, [title, reader]]) => [
    `${name}.schema.json`,
    { title, ...z.toJSONSchema(reader, { io: "input", target: "draft-7" }) },
  ]);
}
