import { failure, messageOf, required } from "@watchbill/protocol";
import { entriesOf } from "../code/directive.ts";
import { viewOf } from "../code/view.ts";
import type { Scene } from "../context.ts";

/** Code spends no budget, so these are what stop it from going on for ever. */
const DIRECTIVES_MAX = 1000;
const MODEL_FAILURES_MAX = 10;
const ADVANCE_SECONDS_MAX = 120;

/** Lets the agent's code say what the loop does next, and journals that. */
export async function consult({ context, run, terms, record }: Scene): Promise<void> {
  const code = required(terms.agent.code, "code");
  if (run.modelFailure && run.modelFailures >= MODEL_FAILURES_MAX)
    return record({ case: "halted", value: run.modelFailure });

  let timer: NodeJS.Timeout | undefined;
  try {
    const program = context.programs(code);
    if (!program)
      throw new Error(`Version ${code.version} is not in this operator's trusted folder. Start a new run.`);
    if (run.code.directives >= DIRECTIVES_MAX)
      throw new Error(`It took ${DIRECTIVES_MAX} steps without a model turn.`);
    const overdue = new Promise<never>((_, reject) => {
      const error = new Error(`It gave no answer in ${ADVANCE_SECONDS_MAX} s. Do slow work in a tool.`);
      timer = setTimeout(reject, ADVANCE_SECONDS_MAX * 1000, error);
    });
    const directive = await Promise.race([program.advance(viewOf(run, terms)), overdue]);
    if (!run.halt) for (const entry of entriesOf(run, terms, directive)) record(entry);
  } catch (error) {
    record({
      case: "halted",
      value: failure("AGENT_FAILED", `The code of ${code.id} failed. ${messageOf(error)}`),
    });
  } finally {
    clearTimeout(timer);
  }
}
