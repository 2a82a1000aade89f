import { digestOf, type Env, type ServiceContext } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import type { Authenticate, Identity } from "../api/contract.ts";
import { identityOfClaims } from "./claims.ts";
import { tokenVerifier } from "./oidc.ts";
import { identityOfSession, SESSION_PREFIX } from "./sessions.ts";
import { tokenHolders } from "./tokens.ts";

export { guarded } from "./guard.ts";

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

/** Gives the lookup of who holds a token. Only digests are compared, so timing reveals nothing of a token. */
export async function authenticator(
  { settings, log, keys }: ServiceContext,
  adminToken: string,
  env: Env,
): Promise<Authenticate> {
  const holders = tokenHolders(settings, adminToken, env);
  const { oidc } = settings;
  const verify = oidc?.audience && tokenVerifier({ issuer: oidc.issuer, audience: oidc.audience }, log);
  async function identify(token: string): Promise<Identity> {
    if (!token) throw new Fault("UNAUTHENTICATED", "Send your token as `Authorization: Bearer TOKEN`.");
    const holder = holders.get(digestOf(token));
    if (holder) return holder;
    if (token.startsWith(SESSION_PREFIX)) return identityOfSession({ settings, keys }, token);
    if (verify && JWT.test(token)) return identityOfClaims({ ...settings, oidc }, await verify(token));
    throw new Fault(
      "UNAUTHENTICATED",
      "Nobody holds that token. Use the one that `watchbill up` prints, or ask an admin.",
    );
  }
  return async (token) => {
    const identity = await identify(token);
    if (identity.grants.length > 0) return identity;
    throw new Fault(
      "FORBIDDEN",
      `${identity.name} is signed in but has no role. An admin can give one to any of their groups, under \`groups\` in the settings.`,
    );
  };
}
