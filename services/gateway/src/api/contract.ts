import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { Fault, type GatewayService, isId, type Role } from "@watchbill/protocol";

/** Who is asking. It comes from the credential, never from the request. */
export interface Caller {
  name: string;
  roles: Role[];
  groups: string[];
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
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
