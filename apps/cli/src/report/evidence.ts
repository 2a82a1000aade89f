import { excerpt, isFault } from "@watchbill/protocol";
import type { CallItem } from "@watchbill/sdk";
import type { Connection } from "../connection.ts";
import { count } from "./figures.ts";
import { code, fence } from "./markdown.ts";
import { describeVerdict, isNotable, type Step } from "./steps.ts";

const CALLS_MAX = 300;
const TEXT_BYTES_MAX = 8192;
const AT_ONCE = 8;

/** At most `max`, in their order. The notable ones are the last to go. */
export function foremost(steps: Step[], max: number): Step[] {
  const kept = new Set(steps.toSorted((a, b) => Number(isNotable(b)) - Number(isNotable(a))).slice(0, max));
  return steps.filter((step) => kept.has(step));
}

async function exhibit(connection: Connection, call: CallItem, { lane, state }: Step): Promise<string> {
  const { id, tool, verdict, child, approval } = call;
  const whole = await connection
    .ask((client) => client.call(id))
    .catch((error: unknown) => {
      if (!isFault(error, "NOT_FOUND")) throw error;
      return call;
    });
  const agent = child ? ` for ${code(child.name)}` : "";
  return [
    `### ${code(tool)}${agent}, call ${code(id)}`,
    `State: ${state}.${child ? "" : ` Called by ${code(lane.name)}.`}`,
    verdict && `Verdict: ${code(describeVerdict(verdict), 1000)} ${code(verdict.reason, 1000)}`.trimEnd(),
    `Arguments:\n\n${fence(excerpt(whole.arguments, TEXT_BYTES_MAX), "json")}`,
    approval?.command &&
      `The approver was shown this script:\n\n${fence(excerpt(approval.command, TEXT_BYTES_MAX))}`,
    approval?.diff &&
      `The approver was shown this change:\n\n${fence(excerpt(approval.diff, TEXT_BYTES_MAX), "diff")}`,
    whole.result === undefined
      ? "It has no result."
      : `Result:\n\n${fence(excerpt(whole.result, TEXT_BYTES_MAX))}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Each call with its arguments and result, as Markdown. */
export async function gatherEvidence(connection: Connection, steps: Step[]): Promise<string[]> {
  const calls = steps.filter(({ call }) => call);
  const kept = foremost(calls, CALLS_MAX);
  const exhibits: string[] = [];
  for (let at = 0; at < kept.length; at += AT_ONCE) {
    const batch = kept.slice(at, at + AT_ONCE);
    exhibits.push(
      ...(await Promise.all(
        batch.flatMap((step) => (step.call ? [exhibit(connection, step.call, step)] : [])),
      )),
    );
  }
  const left = calls.length - kept.length;
  return left > 0 ? [...exhibits, `${count(left, "more call")} left out.`] : exhibits;
}
