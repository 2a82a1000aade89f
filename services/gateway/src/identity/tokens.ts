import { digestOf, type Env, type Settings } from "@watchbill/platform";
import { ADMIN, Fault, rolesInput } from "@watchbill/protocol";
import type { Identity } from "../api/contract.ts";
import { grantsOfGroups } from "./groups.ts";

const TOKEN_LENGTH_MIN = 16;

/** Who holds each static token, by its digest. */
export function tokenHolders(settings: Settings, adminToken: string, env: Env): Map<string, Identity> {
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
    const grants = [...rolesInput.parse(roles), ...grantsOfGroups(settings, identity.groups)];
    holders.set(digest, { ...identity, grants });
  }
  return holders;
}
