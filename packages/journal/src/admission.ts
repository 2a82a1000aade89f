import { create, toJson } from "@bufbuild/protobuf";
import {
  digestOf,
  formatTraceparent,
  parseTraceparent,
  randomHex,
  type ServiceContext,
  type Settings,
} from "@watchbill/platform";
import {
  type Budget,
  BudgetSchema,
  type Dispatch,
  DispatchSchema,
  Fault,
  type Origin,
  type Started,
  StartedSchema,
  strictest,
  workspaceId,
} from "@watchbill/protocol";
import { stringify } from "safe-stable-stringify";
import { agentOf } from "./describe.ts";
import { type Inheritance, inherit } from "./follow-up.ts";
import { checkSpawn, oneLevelDown, personaOf } from "./spawning.ts";
import { narrow } from "./spend.ts";

type Context = Pick<ServiceContext, "definitions" | "settings" | "store" | "bus">;

interface Given {
  requester: string;
  requesterEmail?: string;
  origin?: Origin;
  atMs: number;
}

const DEFAULT_COST_USD = 10;

/** The same request has the same digest, however its JSON was spaced or ordered, and in whichever trace. */
export function requestDigest(dispatch: Dispatch): string {
  return digestOf(stringify(toJson(DispatchSchema, { ...dispatch, id: "", traceparent: "" })) ?? "");
}

export function conflict(runId: string): Fault {
  return new Fault("CONFLICT", `id: a different request already has the id "${runId}". Use a new id.`);
}

/** A new span under the given one, or at the top of a new trace. */
export function spanUnder(traceparent: string): Pick<Started, "traceparent" | "parentSpanId"> {
  const parent = parseTraceparent(traceparent);
  const place = {
    traceId: parent?.traceId ?? randomHex(32),
    spanId: randomHex(16),
    flags: parent?.flags ?? "01",
  };
  return { traceparent: formatTraceparent(place), parentSpanId: parent?.spanId ?? "" };
}

function deploymentBudget({ limits }: Settings, nowMs: number): Budget {
  return create(BudgetSchema, {
    allowance: {
      turns: limits.maxTurns,
      tokens: limits.maxTokens,
      costUsd: limits.maxCostUsd ?? DEFAULT_COST_USD,
      runs: limits.maxRuns - 1,
    },
    deadlineMs: nowMs + limits.maxSeconds * 1000,
    depth: limits.maxDepth,
    children: limits.maxChildren,
    costRequired: limits.maxCostUsd !== undefined,
  });
}

async function beginAfresh({ definitions }: Context, dispatch: Dispatch, atMs: number): Promise<Inheritance> {
  // The agent may have been published a moment ago.
  if (!(await definitions.current()).names.knows(dispatch.agentId)) definitions.refresh();
  const roster = await definitions.current();
  const name = roster.names.resolve(dispatch.agentId);
  const { id, messages, context, mode } = dispatch;
  return {
    catalog: roster.digest,
    lineage: [name],
    messages,
    context,
    mode,
    workspaceId: workspaceId(id, atMs),
  };
}

/** The first entry for a dispatch that has its id. It pins the catalog, the mode and the budget. */
export async function admit(context: Context, dispatch: Dispatch, given: Given): Promise<Started> {
  const basis = dispatch.followUp ? inherit(context, dispatch) : beginAfresh(context, dispatch, given.atMs);
  return startOn(context, await basis, dispatch, given);
}

export async function startOn(
  context: Context,
  basis: Inheritance,
  dispatch: Dispatch,
  { requester, requesterEmail, origin, atMs }: Given,
): Promise<Started> {
  const { definitions, settings } = context;
  const agent = await definitions.agent(await definitions.pinned(basis.catalog), agentOf(basis));
  // The two differ for a run that takes over an earlier one's definitions.
  const current = await definitions.current();
  const latest = await definitions.agent(current, current.names.resolve(agentOf(basis)));
  const limits = [agent.budget, latest.budget, dispatch.budget];
  const budget = limits.reduce((had, more) => narrow(had, more, atMs), deploymentBudget(settings, atMs));
  const persona = dispatch.spawn ? personaOf(agent, dispatch.spawn) : basis.persona;
  if (persona) for (const version of [agent, latest]) checkSpawn(version, persona);
  return create(StartedSchema, {
    id: dispatch.id,
    requestDigest: requestDigest(dispatch),
    ...basis,
    mode: strictest(settings.mode, basis.mode, dispatch.mode),
    persona,
    budget: persona ? oneLevelDown(budget) : budget,
    maxIterations: Math.min(agent.maxIterations, latest.maxIterations),
    labels: { ...basis.labels, ...dispatch.labels },
    origin: origin ?? basis.origin,
    requester,
    requesterEmail,
    atMs,
    ...spanUnder(dispatch.traceparent),
  });
}
