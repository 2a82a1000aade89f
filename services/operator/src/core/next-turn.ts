import { owedResults, type RunState, staleTurns, turnCalls } from "@watchbill/journal";
import { type Failure, type FaultCode, failure, StopReason } from "@watchbill/protocol";
import { reserve } from "./budget.ts";
import { FROM_LOOP } from "./notes.ts";
import type { Step } from "./step.ts";
import type { Terms } from "./terms.ts";
import { refit } from "./window.ts";

const REPAIRS_MAX = 2;
const STALE_TURNS_WARNED = 2;
const STALE_TURNS_MAX = 5;
/** A run this long is told when its last turn has come. A shorter one needs each turn for its work. */
const LONG_RUN_TURNS = 5;
/** For a longer wait, the run is parked. */
const PAUSE_MS_MAX = 1000;

const REPEATING =
  "You are repeating calls whose results have not changed. Try something else or give your answer, or the run will be stopped.";
const LAST_TURN = "This is your last turn. Give your findings now, and say what you could not check.";

function stopped(run: RunState, stale: number, flaw: string | undefined): Failure | undefined {
  const reasons: [boolean, FaultCode, string][] = [
    [
      run.stop === StopReason.CUT_OFF,
      "MODEL_ERROR",
      "The model's reply was cut off, so none of it was run. A reply may have models.maxOutputTokens, or a third of what is left of the budget if that is less. Raise the one that binds, or ask for less at once.",
    ],
    [
      flaw !== undefined && run.repairs >= REPAIRS_MAX,
      "INVALID_OUTPUT",
      `The agent's answer was turned down ${REPAIRS_MAX + 1} times. It was last told: ${flaw}`,
    ],
    [
      run.turns >= run.started.maxIterations,
      "MAX_ITERATIONS",
      `The agent had no answer after ${run.turns} turns. Raise maxIterations.`,
    ],
    [
      stale >= STALE_TURNS_MAX,
      "NO_PROGRESS",
      "The agent went on repeating calls whose results did not change. Follow up with a hint, or give it a tool that waits.",
    ],
  ];
  const [, code, message = ""] = reasons.find(([holds]) => holds) ?? [];
  return code && failure(code, message);
}

/** What the loop and the agent's code have to say. A call that is tried again has been told already. */
function noteFor(run: RunState, stale: number, flaw: string | undefined): string {
  const fresh = run.stop !== StopReason.UNSPECIFIED;
  const own = [
    // A call to `final` is told its flaw in its result.
    turnCalls(run).length === 0 && flaw,
    stale >= STALE_TURNS_WARNED && REPEATING,
    fresh && run.turns + 1 === run.started.maxIterations && run.turns + 1 >= LONG_RUN_TURNS && LAST_TURN,
  ].filter(Boolean);
  const note = [run.code.asking?.note, own.length > 0 && FROM_LOOP + own.join(" ")]
    .filter(Boolean)
    .join("\n\n");
  // No provider takes a conversation that ends with its own reply.
  const silent =
    run.transcript.at(-1)?.role !== "user" && run.steering.length + owedResults(run).length === 0;
  return note || (silent ? `${FROM_LOOP}Go on.` : "");
}

/** Asks the model again, if the run's limits allow. `flaw` is why its last answer was turned down. */
export function nextTurn(
  run: RunState,
  terms: Terms,
  { flaw, nowMs }: { flaw?: string; nowMs: number },
): Step {
  if (run.stop === StopReason.REFUSED)
    return { kind: "finish", error: failure("MODEL_ERROR", "The model refused to answer.") };
  const stale = staleTurns(run);
  const error = stopped(run, stale, flaw);
  const entry = error ? undefined : refit(run, terms);
  if (entry) return { kind: "record", entry };

  const note = noteFor(run, stale, flaw);
  const reservation = reserve(run, terms, note);
  // The budget may be why a reply was cut off.
  if ("refused" in reservation) return { kind: "finish", error: reservation.refused };
  if (error) return { kind: "finish", error };
  if (run.lostCalls > 0) return { kind: "record", entry: { case: "charged", value: reservation.reserved } };
  if (nowMs >= run.retryAtMs)
    return { kind: "askModel", request: { ...reservation, note, repair: flaw !== undefined } };

  const untilMs = run.retryAtMs;
  return untilMs - nowMs > PAUSE_MS_MAX ? { kind: "setAlarm", atMs: untilMs } : { kind: "pause", untilMs };
}
