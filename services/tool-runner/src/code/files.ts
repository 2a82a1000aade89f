import { holdsSandbox } from "@watchbill/platform";
import type { Permit } from "@watchbill/protocol";

/** A resource's tools use no files, and nor does a tool in code that has no sandbox. */
export function usesFiles({ resource }: Pick<Permit, "resource">): boolean {
  return !resource || holdsSandbox(resource);
}
