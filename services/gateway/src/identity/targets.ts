import { conflict, readStarted } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import {
  AgentNames,
  type CreateRunRequest,
  type DecideApprovalRequest,
  type Dispatch,
  isId,
  type ListAuditRequest,
  parentOf,
  type Role,
  required,
  rootOf,
  splitName,
} from "@watchbill/protocol";
import { agentsSeen, type Caller, endsOf, forbidden, holds, notFound, sees } from "../api/contract.ts";

interface Asking {
  context: ServiceContext;
  caller: Caller;
  role: Role;
}

/** Throws unless the caller has the role where the request's target is. Gives the request to carry out. */
export type Check<Request> = (request: Request, asking: Asking) => Promise<Request>;

/** The spaces of the run's root agent and of its own. There are none if the caller may not know of the run. */
async function spacesOf(runId: string, { context, caller }: Asking): Promise<string[]> {
  const started = isId(runId) ? await readStarted(context, runId) : undefined;
  const spaces = endsOf(started?.lineage ?? []);
  return spaces.some((space) => sees(caller, space)) ? spaces : [];
}

function demand(spaces: string[], { caller, role }: Asking): void {
  if (!spaces.some((space) => holds(caller, role, space)))
    throw forbidden(caller, role, `in the space ${spaces[0]}`);
}

/** For a run, a question or an action. A root has two spaces only if it applies the proposal of a child from another. */
export async function ofTree<Request extends { id: string }>(
  request: Request,
  asking: Asking,
): Promise<Request> {
  const spaces = await spacesOf(rootOf(request.id), asking);
  if (spaces.length === 0) throw notFound("run", rootOf(request.id));
  demand(spaces, asking);
  return request;
}

export const ofAudit: Check<ListAuditRequest> = async (request, asking) => {
  if (request.runId) await ofTree({ id: request.runId }, asking);
  return request;
};

/** A space's approvers answer for its agents, whoever invoked them. */
export const ofApproval: Check<DecideApprovalRequest> = async (request, asking) => {
  const spaces = await spacesOf(parentOf(request.id) ?? "", asking);
  if (spaces.length === 0) throw notFound("approval", request.id);
  demand(spaces.slice(-1), asking);
  return request;
};

/** Resolves the name among the agents that the caller sees, so that no refusal names another. */
async function ofAgent(dispatch: Dispatch, asking: Asking): Promise<Dispatch> {
  const { definitions } = asking.context;
  const { agentId } = dispatch;
  // The agent may have been published a moment ago.
  if (!(await definitions.current()).names.knows(agentId)) definitions.refresh();
  const roster = await definitions.current();
  const name = new AgentNames(agentsSeen(asking.caller, roster)).resolve(agentId);
  demand([splitName(name).space], asking);
  const hasNamesake = [...roster.agents.keys()].some((one) => one !== name && splitName(one).id === agentId);
  return hasNamesake ? { ...dispatch, agentId: name } : dispatch;
}

export const ofDispatch: Check<CreateRunRequest> = async (request, asking) => {
  const dispatch = required(request.dispatch, "dispatch");
  const { id, followUp } = dispatch;
  // A repeat is answered with the earlier run, whose agent may have been in another space then.
  const earlier = isId(id) ? await readStarted(asking.context, id) : undefined;
  if (earlier && !endsOf(earlier.lineage).some((space) => sees(asking.caller, space))) throw conflict(id);
  if (!followUp) return { ...request, dispatch: await ofAgent(dispatch, asking) };
  await ofTree({ id: followUp }, asking);
  // It runs the earlier run's own agent, which for a child need not be in the root's space.
  const own = (await spacesOf(followUp, asking)).slice(-1);
  if (own.length > 0) demand(own, asking);
  return request;
};
