import { create, fromBinary } from "@bufbuild/protobuf";
import { isCancelled, readDecision, recordDecision, sendWork } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  type Approval,
  type ApprovalRequest,
  ApprovalRequestSchema,
  ApprovalSchema,
  addresses,
  type Decision,
  DecisionSchema,
  describeDemand,
  Fault,
  isSatisfied,
  isWithin,
  type ListApprovalsRequest,
  mayApprove,
  type Person,
  PersonSchema,
  Ruling,
  required,
  type Signed,
  SignedSchema,
  STEER_BYTES_MAX,
  splitName,
} from "@watchbill/protocol";
import { type Api, checkId, endsOf, notFound, rolesIn, sees } from "./contract.ts";
import { page } from "./page.ts";

interface Standing {
  status: string;
  approvedBy: string[];
}

function standingOf(signed: Signed): Standing {
  const { ruling, by } = fromBinary(DecisionSchema, signed.payload);
  const approvedBy = ruling === Ruling.APPROVED ? by.map(({ name }) => name) : [];
  return { status: Ruling[ruling].toLowerCase(), approvedBy };
}

function isWanted({ id, lineage }: Approval, { agent, runId }: ListApprovalsRequest): boolean {
  const isBy = (name: string): boolean => name === agent || splitName(name).id === agent;
  return (!runId || isWithin(id, runId)) && (!agent || lineage.some(isBy));
}

export function approvalsApi({
  store,
  keys,
  log,
}: ServiceContext): Pick<Api, "listApprovals" | "decideApproval"> {
  /** The approvals so far of a request that needs several. They are kept as a decision with no ruling. */
  async function readVotes(id: string): Promise<{ seq: number; votes?: Decision }> {
    const stored = await store.last(addresses.record("vote", id), SignedSchema);
    return { seq: stored?.seq ?? 0, votes: stored && keys.open("gateway", DecisionSchema, stored.value) };
  }

  /** A request stays stored until the gate next sees its call, which may be well after it is settled. */
  async function standing(id: string, approval: Approval | undefined): Promise<Standing | undefined> {
    const [decision, cancelled, { votes }] = await Promise.all([
      readDecision(store, id),
      isCancelled(store, id),
      readVotes(id),
    ]);
    if (decision) return standingOf(decision);
    if (!approval) return undefined;
    const status = cancelled
      ? "withdrawn"
      : Date.parse(approval.expiresAt) > Date.now()
        ? "pending"
        : "expired";
    return { status, approvedBy: votes?.by.map(({ name }) => name) ?? [] };
  }

  async function decide({ id, runId }: Approval, made: Decision): Promise<Standing> {
    const decision = keys.sign(DecisionSchema, made);
    // Queued first: if we die before recording it, the gate records it, and the run is woken either way.
    const kind = { case: "decided" as const, value: { callId: id, decision } };
    await sendWork(store, "work", { runId, input: { id: `decided:${id}`, kind } });
    return standingOf(await recordDecision(store, id, decision));
  }

  async function vote(
    request: ApprovalRequest,
    person: Person,
    { approve, reason }: { approve: boolean; reason: string },
  ): Promise<Standing> {
    const approval = required(request.approval, "approval");
    const { id, needs, requester } = approval;
    // Whoever may approve may deny, and so may the requester.
    const counts = needs.some((demand) => mayApprove(demand, person, approve ? requester : ""));
    if (!counts && (approve || person.name !== requester)) {
      throw new Fault(
        "FORBIDDEN",
        `${person.name} cannot decide this. It needs ${needs.map(describeDemand).join(", and ")}.`,
      );
    }
    const { callDigest, basis } = request;
    const made = create(DecisionSchema, { callDigest, basis, reason, by: [person], atMs: Date.now() });
    if (!approve) return decide(approval, { ...made, ruling: Ruling.DENIED });
    for (;;) {
      const { seq, votes } = await readVotes(id);
      const by = [...(votes?.by.filter(({ name }) => name !== person.name) ?? []), person];
      const joined = {
        ...made,
        by,
        reason: [votes?.reason, reason].filter(Boolean).join("\n").slice(0, STEER_BYTES_MAX),
      };
      if (isSatisfied(needs, by, requester)) return decide(approval, { ...joined, ruling: Ruling.APPROVED });
      const value = keys.sign(DecisionSchema, joined);
      if (await store.append(addresses.record("vote", id), SignedSchema, { value, afterSeq: seq })) {
        return { status: "pending", approvedBy: by.map(({ name }) => name) };
      }
    }
  }

  return {
    async listApprovals(request, caller) {
      const { items, nextPageToken } = await page(
        request,
        (after) => store.oldestFirst(addresses.approval("*"), ApprovalRequestSchema, after),
        async ({ approval }) => {
          if (!approval || !isWanted(approval, request)) return undefined;
          if (!endsOf(approval.lineage).some((space) => sees(caller, space))) return undefined;
          const now = await standing(approval.id, approval);
          return now?.status === "pending" ? { ...approval, ...now } : undefined;
        },
      );
      return { approvals: items, nextPageToken };
    },

    async decideApproval(given, caller) {
      const { name, groups } = caller;
      const { id, approve, reason } = given;
      if (Buffer.byteLength(reason) > STEER_BYTES_MAX) {
        throw new Fault("INVALID_REQUEST", `reason: use at most ${STEER_BYTES_MAX} bytes.`);
      }
      const request = (await store.last(addresses.approval(checkId("approval", id)), ApprovalRequestSchema))
        ?.value;
      let now = await standing(id, request?.approval);
      if (!now) throw notFound("approval", id);
      if (request && now.status === "pending") {
        const roles = rolesIn(caller, splitName(request.approval?.lineage.at(-1) ?? "").space);
        now = await vote(request, create(PersonSchema, { name, roles, groups }), given);
        log.info(
          { runId: request.approval?.runId, callId: id, by: name, approve, status: now.status },
          "approval answered",
        );
      }
      if (now.status !== "pending" && now.status !== (approve ? "approved" : "denied")) {
        throw new Fault("CONFLICT", `The request is already ${now.status}, and that stands.`);
      }
      return { approval: { ...(request?.approval ?? create(ApprovalSchema, { id })), ...now } };
    },
  };
}
