import { create } from "@bufbuild/protobuf";
import { digestOf, type ServiceContext } from "@watchbill/platform";
import {
  ApplicationSchema,
  addresses,
  DispatchSchema,
  Fault,
  ListedSchema,
  Mode,
  parentOf,
  type Run,
  rootOf,
  type Started,
  strictest,
  ToolUseSchema,
} from "@watchbill/protocol";
import { startOn } from "./admission.ts";
import { Journal, readStarted } from "./journal.ts";
import { readResult } from "./view.ts";

type Context = Pick<ServiceContext, "definitions" | "settings" | "store" | "bus">;

/** A proposal is applied once. Only an attempt that certainly changed nothing makes way for another. */
async function currentAttempt(
  context: Context,
  actionId: string,
  runAtMs: number,
): Promise<{ id: string; result?: Run }> {
  for (let attempt = 1; ; attempt++) {
    const id = `apply-${digestOf(`${actionId} ${runAtMs}`).slice(0, 16)}-${attempt}`;
    const result = await readResult(context, id);
    if (!result?.actions.every(({ state }) => state === "denied" || state === "proposed"))
      return { id, result };
  }
}

/** A finished run never changes, but whoever reads its proposals must know which have been carried out since. */
export async function withApplications(context: Context, run: Run): Promise<Run> {
  const runsOf = (one: Run): Run[] => [one, ...one.children.flatMap(runsOf)];
  const startsMs = new Map(runsOf(run).map(({ id, startedAt }) => [id, Date.parse(startedAt)]));
  const actions = run.actions.map(async (action) => {
    if (action.state !== "proposed" || !run.finishedAt) return action;
    const { id, result } = await currentAttempt(context, action.id, startsMs.get(action.runId) ?? 0);
    const state = result?.actions[0]?.state ?? ((await readStarted(context, id)) && "waiting");
    return state ? { ...action, application: create(ApplicationSchema, { runId: id, state }) } : action;
  });
  return { ...run, actions: await Promise.all(actions) };
}

/** The first entry of a run that has no model, and takes one proposed call through the gate as its agent would have. */
export async function admitApplication(
  context: Context,
  actionId: string,
  appliedBy: string,
): Promise<Started> {
  const run = (await Journal.load(context, parentOf(actionId) ?? actionId))?.run;
  const action = run?.actions.find(({ id }) => id === actionId);
  if (!run || !action)
    throw new Fault("NOT_FOUND", `There is no action "${actionId}". \`watchbill runs show\` lists a run's.`);
  if (action.state !== "proposed" || run.started.applies) {
    throw new Fault(
      "CONFLICT",
      `The action is ${action.state}, and only an agent's proposal can be applied.`,
    );
  }
  if (context.settings.mode === Mode.PROPOSE) {
    throw new Fault(
      "FORBIDDEN",
      "The deployment's mode is propose, so nothing runs here. Make the change by hand.",
    );
  }

  const { catalog, lineage, workspaceId, traceparent, requester, atMs } = run.started;
  const { id } = await currentAttempt(context, actionId, atMs);
  const restoredMs = (await context.store.last(addresses.restored, ListedSchema))?.value.atMs ?? 0;
  if (atMs < restoredMs && !(await readStarted(context, id))) {
    throw new Fault(
      "CONFLICT",
      "This proposal was restored from a backup, and may have been applied since that was taken. Check its target, and if it is still needed, ask for it again in a new run.",
    );
  }
  const root = await readStarted(context, rootOf(actionId));
  const basis = {
    catalog,
    lineage,
    workspaceId,
    labels: root?.labels,
    origin: root?.origin,
    messages: [],
    mode: strictest(context.settings.mode, Mode.APPROVE),
  };
  const started = await startOn(context, basis, create(DispatchSchema, { id, traceparent }), {
    requester,
    atMs: Date.now(),
  });
  const applies = create(ToolUseSchema, {
    id: actionId,
    name: action.tool,
    arguments: JSON.stringify(action.arguments ?? {}),
  });
  return { ...started, applies, appliedBy };
}
