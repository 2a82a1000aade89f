import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { ServiceContext } from "@watchbill/platform";
import { Fault, type Session, SessionSchema, SignedSchema } from "@watchbill/protocol";
import type { Identity } from "../api/contract.ts";
import { checkName } from "./claims.ts";
import { grantsOfGroups } from "./groups.ts";

type Context = Pick<ServiceContext, "keys" | "settings">;

export const SESSION_PREFIX = "wbs_";
/** Proxies commonly refuse a header of over 8 KB. */
const TOKEN_LENGTH_MAX = 8000;

/** It holds groups and no roles, so a change to the settings applies to those who are signed in. */
export function sessionToken({ keys, settings }: Context, { name, email, groups }: Identity): string {
  const expiresMs = Date.now() + settings.console.sessionMinutes * 60_000;
  const session = create(SessionSchema, { name, email, groups, expiresMs, issuer: settings.oidc?.issuer });
  const signed = toBinary(SignedSchema, keys.sign(SessionSchema, session));
  const token = SESSION_PREFIX + Buffer.from(signed).toString("base64url");
  if (token.length <= TOKEN_LENGTH_MAX) return token;
  throw new Fault(
    "FORBIDDEN",
    `${name} is in ${groups.length} groups, too many for a session. Have the provider send only those that Watchbill uses.`,
  );
}

function open({ keys }: Context, token: string): Session | undefined {
  try {
    const signed = fromBinary(SignedSchema, Buffer.from(token.slice(SESSION_PREFIX.length), "base64url"));
    return keys.open("gateway", SessionSchema, signed);
  } catch {
    return undefined;
  }
}

export function identityOfSession(context: Context, token: string): Identity {
  const { settings } = context;
  const session = open(context, token);
  if (!session || !settings.oidc?.client || session.issuer !== settings.oidc.issuer)
    throw new Fault("UNAUTHENTICATED", "That is no session of this deployment. Sign in again.");
  const { name, email, groups, expiresMs } = session;
  if (expiresMs <= Date.now()) throw new Fault("UNAUTHENTICATED", "Your session has ended. Sign in again.");
  checkName(settings, name);
  return { name, email, groups, grants: grantsOfGroups(settings, groups) };
}
