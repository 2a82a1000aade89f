import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "../shell.ts";
import { defineTool, pathSchema, type Tool } from "../tool.ts";

export const refSchema = pathSchema.refine((ref) => !ref.startsWith("-"), "Give a revision, not an option");

/** Keeps a repository's own programs out of a diff. */
export const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--submodule=short",
  "--ignore-submodules=dirty",
];

/** Turns off each setting by which a read would start a program. Filters have names of the repository's choosing. */
export const READING = `
export GIT_OPTIONAL_LOCKS=0 GIT_ALLOW_PROTOCOL=none GIT_CONFIG_COUNT=0
override() {
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
  ((++GIT_CONFIG_COUNT))
}
while IFS= read -rd '' key; do override "$key" ''; done < <(git config -z --name-only --get-regexp '^filter[.]')
wait $! # Or the sandbox may take it for a background process.
override core.fsmonitor ''
override core.hooksPath /dev/null
override log.showSignature false`;

/** The sandbox has no user whose name a commit could take. */
const WRITING = `
git config user.name >/dev/null || export GIT_AUTHOR_NAME=Watchbill GIT_COMMITTER_NAME=Watchbill
export EMAIL=watchbill@localhost`;

const GIT = "git --no-pager -c color.ui=never -c core.quotePath=false";

/** A tool that runs one git command in the sandbox. Its words arrive in variables, and are never source. */
export function gitTool<Shape extends z.ZodRawShape>(tool: {
  name: string;
  description: string;
  effect: Effect;
  shape: Shape;
  words(input: z.output<z.ZodObject<Shape>>): (string | false | undefined)[];
  ifEmpty: string;
}): Tool {
  const { shape, words, ifEmpty, ...about } = tool;
  const repo = pathSchema.optional().describe("Its folder, if not the workspace.");
  const reads = tool.effect === Effect.READ;
  return defineTool({
    ...about,
    spawns: true,
    input: z.strictObject({ ...shape, repo }) as z.ZodType<z.output<z.ZodObject<Shape>> & { repo?: string }>,
    async run(input, context) {
      const cwd = await context.startFolder(input.repo ?? ".");
      const given = words(input).filter((word) => typeof word === "string");
      const variables = Object.fromEntries(given.map((word, at) => [`WORD_${at}`, word]));
      const quoted = Object.keys(variables).map((name) => `"$${name}"`);
      const script = `${reads ? READING : WRITING}\n${GIT} ${quoted.join(" ")}`;
      const writable = context.writable && !reads;
      const output = await runShell({ script, variables, cwd }, { ...context, writable });
      return { ...output, text: output.text || ifEmpty };
    },
  });
}
