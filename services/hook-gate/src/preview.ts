import type { ServiceContext } from "@watchbill/platform";
import { type Outcome, Purpose } from "@watchbill/protocol";
import { type Case, execute } from "./execution.ts";

/** What a call would do to a file, or whether its precondition holds. Nothing, for a tool that has neither. */
export async function preview(context: ServiceContext, judged: Case): Promise<Outcome | undefined> {
  const { kind, previews } = judged.authority.tool ?? {};
  const has = kind?.case === "command" ? kind.value.precondition !== "" : previews;
  return has ? execute(context, judged, Purpose.PREVIEW) : undefined;
}
