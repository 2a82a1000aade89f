import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { Roster } from "@watchbill/platform";
import {
  Fault,
  type GatewayService,
  isId,
  type Origin,
  type Role,
  type RoleGrant,
  splitName,
} from "@watchbill/protocol";

/** Who is asking. It comes from the credential, never from the request. */
export interface Identity {
  name: string;
  email?: string;
  groups: string[];
  grants: RoleGrant[];
}

export interface Caller extends Identity {
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
  /** For a run that an alert starts. */
  origin?: Origin;
  /** For steering or an answer that may be sent again: the run takes one text under each key. */
  messageKey?: string;
}

/** Throws UNAUTHENTICATED unless somebody holds the bearer token. */
export type Authenticate = (token: string) => Promise<Identity>;

export function rolesIn({ grants }: Identity, space: string): Role[] {
  return grants.filter(({ spaces }) => spaces?.includes(space) ?? true).map(({ role }) => role);
}

/** Any role lets its holder look. */
export function sees(identity: Identity, space: string): boolean {
  return rolesIn(identity, space).length > 0;
}

/** Without a space, whether it is held in all of them. An admin has every role, and every role may view. */
export function holds(identity: Identity, role: Role, space = ""): boolean {
  return rolesIn(identity, space).some((held) => role === "viewer" || held === role || held === "admin");
}

export function seesAgent(identity: Identity, qualified: string): boolean {
  return sees(identity, splitName(qualified).space);
}

export function agentsSeen(identity: Identity, { agents }: Roster): string[] {
  return [...agents.keys()].filter((name) => seesAgent(identity, name));
}

/** The spaces of a lineage's first agent and its last. */
export function endsOf(lineage: string[]): string[] {
  return [lineage[0], lineage.at(-1)].map((name = "") => splitName(name).space);
}

export function forbidden({ name, grants }: Identity, role: Role, where?: string): Fault {
  const held = grants.map(
    (grant) => `${grant.role}${grant.spaces ? ` (in ${grant.spaces.join(", ")})` : ""}`,
  );
  const needed = where ? `${role} ${where}` : role;
  return new Fault("FORBIDDEN", `This needs the role ${needed}, and ${name} has only ${held.join(", ")}.`);
}

type Methods = typeof GatewayService.method;
type Input<Name extends keyof Methods> = MessageShape<Methods[Name]["input"]>;
export type Output<Name extends keyof Methods> = MessageInitShape<Methods[Name]["output"]>;

/** The API, written once. Transports only translate. */
export type Api = {
  [Name in keyof Methods]: (
    request: Input<Name>,
    caller: Caller,
  ) => Promise<Methods[Name]["methodKind"] extends "unary" ? Output<Name> : AsyncIterable<Output<Name>>>;
};

export function notFound(what: "run" | "approval", id: string): Fault {
  const named = JSON.stringify(id.slice(0, 200));
  return new Fault("NOT_FOUND", `There is no ${what} ${named}. \`watchbill ${what}s\` lists them.`);
}

/** An id becomes part of a subject, so nothing else may pass for one. */
export function checkId(what: "run" | "approval", id: string): string {
  if (!isId(id)) throw notFound(what, id);
  return id;
}
