import { bash } from "./bash.ts";
import { edit } from "./edit.ts";
import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { listdir } from "./listdir.ts";
import { loadSkill } from "./load-skill.ts";
import { read } from "./read.ts";
import type { Tool } from "./tool.ts";
import { write } from "./write.ts";

/** What agents can be granted, in the order in which models see it. */
export const BUILTINS: Tool[] = [read, write, edit, listdir, glob, grep, bash];

/** What the registry or the gate adds by itself. */
export const AUXILIARY: Tool[] = [loadSkill];
