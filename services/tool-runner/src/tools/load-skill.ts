import { join } from "node:path";
import { Effect, required } from "@watchbill/protocol";
import { z } from "zod";
import { Workspace } from "../workspace/workspace.ts";
import { read } from "./read.ts";
import { defineTool, pathSchema } from "./tool.ts";

/** The registry offers this, with the list of skills, to agents whose space has skill folders. */
export const loadSkill = defineTool({
  name: "load_skill",
  description: "Read a skill's instructions, or another of its files.",
  effect: Effect.READ,
  input: z.strictObject({
    name: z.string().regex(/^[^./][^/]*$/),
    file: pathSchema.default("SKILL.md"),
    start: z.int().min(1).optional(),
  }),
  run({ name, file, start }, context) {
    const workspace = new Workspace(join(required(context.bundle, "bundle"), "skills", name), []);
    return read.run({ path: file.replace(`/skills/${name}/`, ""), start }, { ...context, workspace });
  },
});
