import type { Env, Settings } from "@watchbill/platform";
import { excerpt, type Run } from "@watchbill/protocol";
import { z } from "zod";
import { DeliveryError, type Destination } from "./contract.ts";
import { exchange } from "./exchange.ts";
import { headerValue } from "./variables.ts";

const FINDINGS_BYTES_MAX = 16_000;
const ACTIONS_BYTES_MAX = 2000;
const NOTES_BYTES_MAX = 16 * 2 ** 20;
/** A note that is refused, or an incident that is gone. A bad token can be replaced in time. */
const PERMANENT = [400, 404];

const notesAnswer = z.object({ notes: z.array(z.object({ content: z.string() })) });

function noteOf({ id, agentId, status, text, error, actions }: Run, mark: string): string {
  const findings = [error && `${error.code}: ${error.message}`, text].filter(Boolean).join("\n\n");
  const done = actions.map(({ tool, state }) => `- ${tool}: ${state}`).join("\n");
  return [
    `Watchbill: ${agentId} ${status === "cancelled" ? "was cancelled" : status}.`,
    excerpt(findings, FINDINGS_BYTES_MAX),
    done && `Actions:\n${excerpt(done, ACTIONS_BYTES_MAX)}`,
    `In full: watchbill runs show ${id} (${mark})`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function pagerdutyNotes(
  given: NonNullable<Settings["deliveries"]["pagerduty"]>,
  env: Env,
): Destination {
  const { tokenVariable, from, baseUrl, match, timeoutSeconds } = given;
  const headers = {
    accept: "application/vnd.pagerduty+json;version=2",
    authorization: `Token token=${headerValue(env, tokenVariable, "a key for PagerDuty's REST API")}`,
    from,
  };
  return {
    name: "pagerduty",
    types: ["run.finished"],
    match,
    async deliver(notice, signal) {
      if (notice.type !== "run.finished" || notice.root.origin?.source !== "pagerduty") return;
      const { externalId } = notice.root.origin;
      // It came in an alert, and becomes part of a path.
      if (!/^[\w-]{1,64}$/.test(externalId))
        throw new DeliveryError("The alert gave no usable id for its PagerDuty incident.", {
          permanent: true,
        });
      const url = new URL(`${baseUrl.replace(/\/$/, "")}/incidents/${externalId}/notes`);
      const terms = { headers, timeoutSeconds, signal, permanent: PERMANENT };
      // Notes have no idempotency key, and an earlier attempt may have lost only its answer.
      const { notes } = notesAnswer.parse(
        JSON.parse(await exchange(url, { ...terms, answerBytesMax: NOTES_BYTES_MAX })),
      );
      if (notes.some(({ content }) => content.includes(notice.id))) return;
      await exchange(url, {
        ...terms,
        body: JSON.stringify({ note: { content: noteOf(notice.run, notice.id) } }),
      });
    },
  };
}
