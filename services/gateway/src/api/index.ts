import type { ServiceContext } from "@watchbill/platform";
import { incidentsApi } from "../alerts/index.ts";
import { deliveriesApi } from "../deliveries/index.ts";
import { agentsApi } from "./agents.ts";
import { approvalsApi } from "./approvals.ts";
import { auditApi } from "./audit.ts";
import { callsApi } from "./calls.ts";
import type { Api } from "./contract.ts";
import { dispatchApi } from "./dispatch.ts";
import { eventsApi } from "./events.ts";
import { exportApi } from "./export.ts";
import { freezesApi } from "./freezes.ts";
import { runListApi } from "./run-list.ts";
import { runsApi } from "./runs.ts";

export function createApi(context: ServiceContext): Api {
  return {
    ...agentsApi(context),
    ...dispatchApi(context),
    ...runsApi(context),
    ...callsApi(context),
    ...runListApi(context),
    ...eventsApi(context),
    ...approvalsApi(context),
    ...freezesApi(context),
    ...auditApi(context),
    ...exportApi(context),
    ...incidentsApi(context),
    ...deliveriesApi(context),
  };
}
