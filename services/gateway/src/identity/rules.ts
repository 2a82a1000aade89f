import type { Role } from "@watchbill/protocol";
import type { Api } from "../api/contract.ts";
import { type Check, ofApproval, ofAudit, ofDispatch, ofTree } from "./targets.ts";

export interface Rule<Request> {
  /** The least that the method needs. */
  role: Role;
  /**
   * What becomes of a caller who has that role only in some spaces: the request's target is checked,
   * or the handler keeps to their spaces, or they are refused since it concerns the whole deployment.
   */
  scope: Check<Request> | "handler" | "deployment";
}

export const RULES: { [Name in keyof Api]: Rule<Parameters<Api[Name]>[0]> } = {
  listAgents: { role: "viewer", scope: "handler" },
  listProblems: { role: "viewer", scope: "handler" },
  listVersions: { role: "viewer", scope: "handler" },
  compareVersions: { role: "viewer", scope: "handler" },
  listRuns: { role: "viewer", scope: "handler" },
  listApprovals: { role: "viewer", scope: "handler" },
  listFreezes: { role: "viewer", scope: "handler" },
  listIncidents: { role: "viewer", scope: "handler" },
  listRejections: { role: "viewer", scope: "handler" },
  getRun: { role: "viewer", scope: ofTree },
  getCall: { role: "viewer", scope: ofTree },
  watchRun: { role: "viewer", scope: ofTree },
  createRun: { role: "dispatcher", scope: ofDispatch },
  steerRun: { role: "dispatcher", scope: ofTree },
  answerQuestion: { role: "dispatcher", scope: ofTree },
  cancelRun: { role: "dispatcher", scope: ofTree },
  decideApproval: { role: "approver", scope: ofApproval },
  applyAction: { role: "approver", scope: ofTree },
  setFreeze: { role: "admin", scope: "handler" },
  listAudit: { role: "admin", scope: ofAudit },
  exportRun: { role: "admin", scope: ofTree },
  listDeliveries: { role: "admin", scope: "deployment" },
  retryDelivery: { role: "admin", scope: "deployment" },
};
