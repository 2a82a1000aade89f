import { create } from "@bufbuild/protobuf";
import { z } from "zod";
import type { Person } from "./gen/watchbill/v1/call_pb.ts";
import { type Approvers, Effect, type Rule, RuleSchema } from "./gen/watchbill/v1/definition_pb.ts";

export const ROLES = ["viewer", "dispatcher", "approver", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** A role without spaces holds in all of them. */
export interface RoleGrant {
  role: Role;
  spaces?: string[];
}

const spaceName = z.string().regex(/^[^\s/*]+$/, "name one space. For all of them, leave spaces out");

/** Roles as people write them: `[viewer, { role: approver, spaces: [db] }]`. */
export const rolesInput: z.ZodType<RoleGrant[]> = z.array(
  z.preprocess(
    (given) => (typeof given === "string" ? { role: given } : given),
    z.strictObject({ role: z.enum(ROLES), spaces: z.array(spaceName).min(1).optional() }),
  ),
);

const names = z.array(z.string().min(1)).default([]);

export const approversInput = z.strictObject({
  roles: z.array(z.enum(["approver", "admin"])).default([]),
  groups: names,
  count: z.int().min(1).max(5).default(1),
});

/** A call to try a rule on. What it leaves out is empty. */
const example = z
  .strictObject({
    ...{ agent: z.string(), space: z.string(), lineage: z.array(z.string()), requester: z.string() },
    ...{
      tool: z.string(),
      args: z.record(z.string(), z.json()),
      resource: z.string(),
      operation: z.string(),
    },
    effect: z.enum(["read", "workspace", "idempotent", "reconcilable", "irreversible"]),
    mode: z.enum(["propose", "approve", "auto"]),
    now: z.iso.datetime({ offset: true }),
  })
  .partial();

/** A rule as people write it, in the deployment's file, a space's or an agent's. */
export const ruleInput = z
  .strictObject({
    id: z.string().regex(/^[\w.-]{1,64}$/, "use up to 64 letters, digits, ., _ or -"),
    when: z.string().min(1).max(4096),
    verdict: z.enum(["allow", "ask", "deny"]),
    reason: z.string().max(1000).default(""),
    approvers: approversInput.optional(),
    examples: z
      .strictObject({ match: z.array(example).default([]), noMatch: z.array(example).default([]) })
      .optional(),
  })
  .refine(
    ({ verdict, approvers }) => !approvers || verdict === "ask",
    "only a rule that asks can have approvers",
  );

export const rulesInput = z.array(ruleInput).max(1000);

export type RuleInput = z.output<typeof ruleInput>;
export type RuleExample = z.output<typeof example>;

export function ruleOf({ examples: _, ...rule }: RuleInput): Rule {
  return create(RuleSchema, rule);
}

type Demand = Pick<Approvers, "roles" | "groups" | "count">;
type Somebody = Pick<Person, "name" | "roles" | "groups">;

/** Where more than one approval is needed, the requester's does not count. */
export function mayApprove({ roles, groups, count }: Demand, person: Somebody, requester: string): boolean {
  if (count > 1 && person.name === requester) return false;
  if (roles.length + groups.length === 0) return true;
  return (
    roles.some((role) => person.roles.includes(role)) || groups.some((group) => person.groups.includes(group))
  );
}

export function asksForAnybody({ roles, groups, count }: Demand): boolean {
  return count === 1 && roles.length + groups.length === 0;
}

export function isSatisfied(demands: Demand[], people: Somebody[], requester: string): boolean {
  return demands.every((demand) => {
    const approving = people.filter((person) => mayApprove(demand, person, requester));
    return new Set(approving.map(({ name }) => name)).size >= demand.count;
  });
}

export function describeDemand({ roles, groups, count }: Demand): string {
  const among = [
    ...roles.map((role) => `the role ${role}`),
    ...groups.map((group) => `the group ${group}`),
  ].join(" or ");
  return `${count === 1 ? "one approver" : `${count} approvers other than the requester`}${among && ` with ${among}`}`;
}

/** The spaces that may read a resource, and those that may also change it. "*" is all of them. */
export interface ResourceGrants {
  spaces: string[];
  writers: string[];
}

export function mayUse({ spaces, writers }: ResourceGrants, space: string, effect: Effect): boolean {
  const allowed = effect === Effect.READ ? [...spaces, ...writers] : writers;
  return allowed.includes(space) || allowed.includes("*");
}
