import { join } from "node:path";
import { Fault, type Permit, workspaceOwner } from "@watchbill/protocol";
import type { OpenFile } from "../workspace/hold.ts";
import { Capture } from "./capture.ts";
import { LIMITS, type Limits, Shelf } from "./shelf.ts";
import { Spill } from "./spill.ts";

type Tree = Pick<Permit, "workspaceId">;

/** Where the output of calls goes. */
export interface Outputs {
  capture(tree: Tree): Capture;
  /** Only what the same tree stored. The caller closes it. */
  open(tree: Tree, id: string): OpenFile;
}

/** Without a folder, only the two ends of an output are kept. */
export function createOutputs(options: {
  folder?: string;
  redact(text: string): string;
  limits?: Limits;
}): Outputs {
  const { folder, redact, limits = LIMITS } = options;
  const shelfOf = ({ workspaceId }: Tree): Shelf | undefined =>
    folder && workspaceOwner(workspaceId) ? new Shelf(join(folder, workspaceId), limits) : undefined;
  return {
    capture(tree) {
      const shelf = shelfOf(tree);
      return new Capture(shelf && (() => new Spill(shelf, redact)));
    },
    open(tree, id) {
      const file = shelfOf(tree)?.open(id);
      if (file) return file;
      throw new Fault(
        "NOT_FOUND",
        `This run has no output ${JSON.stringify(id)}. Check the id. Old outputs make room for new ones.`,
      );
    },
  };
}
