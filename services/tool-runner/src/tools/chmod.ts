import { chmodSync } from "node:fs";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { holding } from "../workspace/hold.ts";
import { defineTool, pathSchema } from "./tool.ts";

const BITS: Record<string, number> = { u: 0o700, g: 0o070, o: 0o007, a: 0o777, r: 0o444, w: 0o222, x: 0o111 };
/** What a mode that names nobody may add, as under the usual umask. */
const UNMASKED = 0o755;

export const chmod = defineTool({
  name: "chmod",
  description: "Set the permissions of a file or folder.",
  effect: Effect.WORKSPACE,
  input: z.strictObject({
    path: pathSchema,
    mode: z
      .string()
      .regex(/^(0?[0-7]{3}|[ugoa]*[-+=][rwx]*(,[ugoa]*[-+=][rwx]*)*)$/, "Use a mode such as 644 or u+x")
      .describe("Such as 644 or u+x."),
  }),
  async run({ path, mode }, { workspace }) {
    return holding(workspace, workspace.locate(path), (held) => {
      workspace.checkWhole(held.real, path);
      const bits = /^\d/.test(mode)
        ? Number.parseInt(mode, 8)
        : mode.split(",").reduce(apply, held.stats.mode & 0o777);
      chmodSync(held.path, bits);
      return `The mode of ${path} is ${bits.toString(8).padStart(3, "0")}.`;
    });
  },
});

function apply(bits: number, clause: string): number {
  const [who = "", sign, what = ""] = clause.split(/([-+=])/);
  const named = (bitsOf(who) || UNMASKED) & bitsOf(what);
  if (sign === "=") return (bits & ~bitsOf(who || "a")) | named;
  return sign === "+" ? bits | named : bits & ~named;
}

function bitsOf(letters: string): number {
  return [...letters].reduce((bits, letter) => bits | (BITS[letter] ?? 0), 0);
}
