import { digestOf, type Env, type ServiceContext } from "@watchbill/platform";
import { ADMIN, Fault, type Role, rolesInput } from "@watchbill/protocol";
import { type Api, type Authenticate, type Caller, type Identity, rolesIn } from "../api/contract.ts";
import { grantsOfGroups } from "./groups.ts";

/** The least that each method needs. An admin may do everything, and anybody may look. */
const NEEDS: Record<keyof Api, Role> = {
  ...{ listAgents: "viewer", listVersions: "viewer", compareVersions: "viewer", listFreezes: "viewer" },
  ...{
    getRun: "viewer",
    listRuns: "viewer",
    watchRun: "viewer",
    listApprovals: "viewer",
    listRejections: "viewer",
  },
  ...{
    createRun: "dispatcher",
    steerRun: "dispatcher",
    answerQuestion: "dispatcher",
    cancelRun: "dispatcher",
  },
  ...{ decideApproval: "approver", applyAction: "approver" },
  ...{ setFreeze: "admin", listAudit: "admin", exportRun: "admin" },
  ...{ listIncidents: "viewer", listDeliveries: "admin", retryDelivery: "admin" },
};

/** The same API, refusing callers who lack the role for a method. */
export function guarded(_context: ServiceContext, api: Api): Api {
  const methods = Object.entries(api).map(([method, handle]) => {
    const role = NEEDS[method as keyof Api];
    const checked = async (request: never, caller: Caller): Promise<unknown> => {
      const roles = rolesIn(caller, "");
      if (role === "viewer" || roles.includes(role) || roles.includes("admin"))
        return handle(request, caller);
      throw new Fault(
        "FORBIDDEN",
        `This needs the role ${role}, and ${caller.name} has only ${roles.join(", ")}.`,
      );
    };
    return [method, checked];
  });
  return Object.fromEntries(methods);
}

const TOKEN_LENGTH_MIN = 16;

/** Gives the lookup of who holds a token. Only digests are compared, so timing reveals nothing of a token. */
export async function authenticator(
  { settings }: ServiceContext,
  adminToken: string,
  env: Env,
): Promise<Authenticate> {
  const holders = new Map<string, Identity>([
    [digestOf(adminToken), { name: ADMIN, grants: [{ role: "admin" }], groups: [] }],
  ]);
  for (const { variable, sha256, roles, ...identity } of settings.tokens) {
    const token = (variable && env[variable]?.trim()) ?? "";
    if (variable && token.length < TOKEN_LENGTH_MIN) {
      throw new Fault(
        "INVALID_SETTINGS",
        `Set ${variable} to ${identity.name}'s token, of at least ${TOKEN_LENGTH_MIN} characters.`,
      );
    }
    const digest = sha256?.toLowerCase() ?? digestOf(token);
    const other = holders.get(digest);
    if (other)
      throw new Fault(
        "INVALID_SETTINGS",
        `${other.name} and ${identity.name} have the same token. Give each their own.`,
      );
    holders.set(digest, {
      ...identity,
      grants: [...rolesInput.parse(roles), ...grantsOfGroups(settings, identity.groups)],
    });
  }
  return async (token) => {
    const holder = token && holders.get(digestOf(token));
    if (holder) return holder;
    throw new Fault("UNAUTHENTICATED", "Send your token as `Authorization: Bearer TOKEN`.");
  };
}
