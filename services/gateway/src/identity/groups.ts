import type { Settings } from "@watchbill/platform";
import type { RoleGrant } from "@watchbill/protocol";

/** The roles that the deployment gives to members of these groups, however they signed in. */
export function grantsOfGroups({ groups: known }: Pick<Settings, "groups">, groups: string[]): RoleGrant[] {
  return Object.entries(known).flatMap(([group, grants]) => (groups.includes(group) ? grants : []));
}
