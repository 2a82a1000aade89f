import { conclude, follow } from "../follow.ts";
import { type Decider, personAtTerminal } from "../terminal/question.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";

const approveUnseen: Decider = async () => ({ decision: "approve" });

export function apply(actionId: string, invocation: Invocation & { yes?: boolean }): Promise<number> {
  return using(reconnect(invocation, "run"), async (connection) => {
    const { id } = await connection.ask((client) => client.apply(actionId));
    const decider = invocation.yes ? approveUnseen : personAtTerminal();
    return conclude(await follow(connection, id, { decider, ours: true }), invocation.json);
  });
}
