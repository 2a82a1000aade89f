import { digestOf, type Env, type Settings } from "@watchbill/platform";
import { ADMIN, Fault, type Role } from "@watchbill/protocol";
import type { Api, Caller } from "./api/contract.ts";

export type Identity = Omit<Caller, "signal">;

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
};

/** The same API, refusing callers who lack the role for a method. */
export function guarded(api: Api): Api {
  const methods = Object.entries(api).map(([method, handle]) => {
    const role = NEEDS[method as keyof Api];
    const checked = async (request: never, caller: Caller): Promise<unknown> => {
      if (role === "viewer" || caller.roles.includes(role) || caller.roles.includes("admin"))
        return handle(request, caller);
      throw new Fault(
        "FORBIDDEN",
        `This needs the role ${role}, and ${caller.name} has only ${caller.roles.join(", ")}.`,
      );
    };
    return [method, checked];
  });
  return Object.fromEntries(methods);
}

const TOKEN_LENGTH_MIN = 16;

/** Gives the lookup of who holds a token. Only digests are compared, so timing reveals nothing of a token. */
export function tokenHolders(
  { tokens }: Settings,
  adminToken: string,
  env: Env,
): (token: string) => Identity | undefined {
  const holders = new Map<string, Identity>([
    [digestOf(adminToken), { name: ADMIN, roles: ["admin"], groups: [] }],
  ]);
  for (const { variable, sha256, ...identity } of tokens) {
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
    holders.set(digest, identity);
  }
  return (token) => (token ? holders.get(digestOf(token)) : undefined);
}
