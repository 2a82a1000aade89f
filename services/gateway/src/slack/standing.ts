import { fromBinary } from "@bufbuild/protobuf";
import { isCancelled, readDecision, readResult } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  type Approval,
  addresses,
  DecisionSchema,
  mayApprove,
  Ruling,
  rootOf,
  SignedSchema,
} from "@watchbill/protocol";

export interface Standing {
  pending: boolean;
  text: string;
}

function names(people: { name: string }[]): string {
  return people.map(({ name }) => name).join(", ");
}

/** How a request stands, wherever it was decided. The API lists only pending ones, and never who denied. */
export async function standingOf(
  context: ServiceContext,
  { id, needs, requester, expiresAt }: Approval,
): Promise<Standing> {
  const { store } = context;
  const [decision, votes, cancelled, ended] = await Promise.all([
    readDecision(store, id),
    store.last(addresses.record("vote", id), SignedSchema),
    isCancelled(store, id),
    readResult(context, rootOf(id)),
  ]);
  if (decision) {
    const { ruling, by } = fromBinary(DecisionSchema, decision.payload);
    const word = Ruling[ruling].replace(/\B.+/, (rest) => rest.toLowerCase());
    return { pending: false, text: by.length > 0 ? `${word} by ${names(by)}.` : `${word}.` };
  }
  if (Date.parse(expiresAt) <= Date.now()) return { pending: false, text: "Expired." };
  if (cancelled || ended) return { pending: false, text: "Withdrawn." };
  if (!votes) return { pending: true, text: "Waiting for a decision." };
  const { by } = fromBinary(DecisionSchema, votes.value.payload);
  const short = needs.map((need) => need.count - by.filter((one) => mayApprove(need, one, requester)).length);
  return { pending: true, text: `Approved so far by ${names(by)}. ${Math.max(1, ...short)} more needed.` };
}
