import type { ServiceContext } from "@watchbill/platform";
import type { CodeRef, Program } from "@watchbill/protocol";

/** Gives nothing if the trusted folder has no such agent at that version. */
export type Programs = (code: CodeRef) => Program | undefined;

export async function servePrograms(_context: ServiceContext): Promise<Programs> {
  return () => undefined;
}
