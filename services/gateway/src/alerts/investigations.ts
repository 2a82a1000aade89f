import { create } from "@bufbuild/protobuf";
import { admit, userMessage } from "@watchbill/journal";
import {
  BudgetLimitsSchema,
  CreateRunRequestSchema,
  type Dispatch,
  DispatchSchema,
  Fault,
  type IncidentRecord,
  isFault,
  required,
} from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
import { writePrompt } from "./briefing.ts";
import { callerFor } from "./caller.ts";
import { detailOf } from "./detail.ts";
import { follow } from "./follow.ts";
import { alertsOf, firingOf, rankOf, runIdOf, SEVERE } from "./incident.ts";
import { Ledger } from "./ledger.ts";
import { places, Records } from "./records.ts";
import { needsOf } from "./roll.ts";
import { agentNamer, keyOf } from "./routing.ts";

const NO_ROUTE =
  "No route gives it an agent that its sender may use. Add one to alerts.routes, or ?agent=ID to the webhook's URL.";
const BEHIND = "The hourly cap (alerts.perHour) is reached, and other incidents are ahead of it.";

/** Starts runs and keeps them informed. Any gateway may repeat any step, at any time. */
export class Investigations {
  readonly records: Records;
  readonly ledger: Ledger;
  /** The rank of the most severe incident that waited for the cap at the last sweep. */
  waitingRank = -1;
  readonly #context: GatewayContext;
  readonly #advancing = new Map<string, Promise<IncidentRecord>>();

  constructor(context: GatewayContext) {
    this.#context = context;
    this.records = new Records(context);
    this.ledger = new Ledger(context);
  }

  /** Does what is due for an incident. One that is `behind` others may not take room under the cap. */
  advance(place: string, record: IncidentRecord, behind: boolean): Promise<IncidentRecord> {
    const advancing =
      this.#advancing.get(record.id) ??
      this.#advance(place, record, behind).finally(() => this.#advancing.delete(record.id));
    this.#advancing.set(record.id, advancing);
    return advancing;
  }

  rank(record: IncidentRecord): number {
    const { settings } = this.#context;
    return rankOf(settings, alertsOf(settings, record)[0]?.severity);
  }

  async #advance(place: string, record: IncidentRecord, behind: boolean): Promise<IncidentRecord> {
    if (needsOf(record) === "following") return follow(this.#context, this.records, { place, seen: record });
    if (needsOf(record) !== "start") return record;
    if (!record.plan?.agent) return this.#hold(place, record, { reason: NO_ROUTE, capped: false });
    try {
      const agent = (await agentNamer(this.#context))(record.plan.agent);
      if (agent !== record.plan.agent && record.messages === 0) return await this.#move(place, record, agent);
      return await this.#start(place, record, behind && record.messages === 0);
    } catch (error) {
      const { code, message } = Fault.of(error);
      // The list of agents is not for everybody who can see an incident.
      const reason = code === "AGENT_NOT_FOUND" ? `There is no agent "${record.plan.agent}".` : message;
      return this.#hold(place, record, { reason, capped: false });
    }
  }

  /** Its agent was unknown when it came. Later deliveries go to the key of the full name, so its alerts do too. */
  async #move(place: string, seen: IncidentRecord, agent: string): Promise<IncidentRecord> {
    const plan = { ...required(seen.plan, "plan"), agent };
    const signals = firingOf(seen).map((mark) => ({ ...mark, ...detailOf(mark), group: "" }));
    await this.records.keep(places.latest(keyOf(plan)), { plan, signals });
    return this.records.edit(place, seen, (now) => {
      if (now.closedMs || now.changedMs !== seen.changedMs) return false;
      Object.assign(now, { closedMs: Date.now(), superseded: true, reason: "" });
      return true;
    });
  }

  async #start(place: string, seen: IncidentRecord, behind: boolean): Promise<IncidentRecord> {
    const { settings, api, log } = this.#context;
    const severe = this.rank(seen) === SEVERE;
    const { dispatch, costUsd } = await this.#draft(seen);
    const reason = behind
      ? (seen.capped && seen.reason) || BEHIND
      : await this.ledger.charge(dispatch.id, { costUsd, severe });
    if (reason) return this.#hold(place, seen, { reason, capped: true });

    const record = await this.records.edit(place, seen, (now) => writePrompt(settings, now, Date.now()));
    if (record.started || !record.unsent) return record;
    const request = create(CreateRunRequestSchema, {
      dispatch: { ...dispatch, labels: record.labels, messages: [userMessage(record.unsent)] },
    });
    await api.createRun(request, callerFor(this.#context, record)).catch((error: unknown) => {
      // A gateway with other settings has started it.
      if (!isFault(error, "CONFLICT")) throw error;
    });
    log.info({ runId: dispatch.id, incident: record.id }, "investigation started");
    return this.records.edit(place, record, (now) => {
      if (now.started) return false;
      Object.assign(now, { started: true, unsent: "", reason: "", capped: false });
      return true;
    });
  }

  /** The dispatch without its prompt, and the most that it can cost. */
  async #draft(record: IncidentRecord): Promise<{ dispatch: Dispatch; costUsd: number }> {
    const { agent, mode, budget } = required(record.plan, "plan");
    const dispatch = create(DispatchSchema, { id: runIdOf(record), agentId: agent, mode, budget });
    const trial = await admit(this.#context, dispatch, { requester: "", atMs: Date.now() });
    const costUsd = trial.budget?.allowance?.costUsd ?? 0;
    // A budget beyond the cap would never be let in. It is the same for any severity, which may yet change.
    const maxCostUsd = this.ledger.room(false).costUsd || this.ledger.room(true).costUsd;
    if (costUsd <= maxCostUsd) return { dispatch, costUsd };
    dispatch.budget = { ...(budget ?? create(BudgetLimitsSchema)), maxCostUsd };
    return { dispatch, costUsd: maxCostUsd };
  }

  async #hold(
    place: string,
    seen: IncidentRecord,
    hold: { reason: string; capped: boolean },
  ): Promise<IncidentRecord> {
    if (seen.reason === hold.reason) return seen;
    this.#context.log.warn({ incident: seen.id, reason: hold.reason }, "an incident is held");
    return this.records.edit(place, seen, (now) => {
      if (now.started || now.reason === hold.reason) return false;
      Object.assign(now, hold);
      return true;
    });
  }
}
