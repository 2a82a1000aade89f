import type { Settings } from "@watchbill/platform";
import { ADMIN, Fault, NATS_REQUESTER } from "@watchbill/protocol";
import type { Identity } from "../api/contract.ts";
import { grantsOfGroups } from "./groups.ts";
import type { Provider } from "./oidc.ts";

type Claims = Record<string, unknown>;
type Terms = Pick<Settings, "tokens" | "groups"> & { oidc: Pick<Provider, "nameClaim" | "groupsClaim"> };

/** A name reaches prompts, logs and terminals, so it is one line with nothing unseen in it. */
const NAME = /^(?!\s)[^\p{C}\p{Zl}\p{Zp}]{1,256}(?<!\s)$/u;
/** How the gateway names those for whom it acts itself. */
const OUR_PREFIX = /^(alerts|slack):/;

/** A claim's own name may have dots, as a URL does. Otherwise they lead into it. */
function claim(claims: Claims, path: string): unknown {
  return claims[path] ?? path.split(".").reduce<unknown>((value, key) => Object(value)[key], claims);
}

function refuse(problem: string): Fault {
  return new Fault("UNAUTHENTICATED", `Your token is valid, but ${problem}`);
}

export function checkName({ tokens }: Pick<Settings, "tokens">, name: string): void {
  const plain = name.normalize("NFKC").toLowerCase();
  const taken = [ADMIN, NATS_REQUESTER, ...tokens.map((token) => token.name.toLowerCase())];
  if (taken.includes(plain) || OUR_PREFIX.test(plain))
    throw refuse(`the name "${name}" is a static token's or the gateway's own. Sign in under another.`);
}

/** Many providers leave these out of an ID token, and give them when asked. */
export function lacksClaims({ nameClaim, groupsClaim }: Terms["oidc"], claims: Claims): boolean {
  const needed = [nameClaim, groupsClaim, ...(nameClaim === "email" ? ["email_verified"] : [])];
  return needed.some((path) => claim(claims, path) === undefined);
}

/** Who somebody is, from claims that have been verified. */
export function identityOfClaims(terms: Terms, claims: Claims): Identity {
  const { nameClaim, groupsClaim } = terms.oidc;
  // Some providers write the flag as text.
  const isVerified = claims.email_verified === true || claims.email_verified === "true";
  const email =
    isVerified && typeof claims.email === "string" && NAME.test(claims.email)
      ? // Only ASCII is folded: the Kelvin sign would otherwise become somebody else's "k".
        claims.email.replace(/[A-Z]/g, (letter) => letter.toLowerCase())
      : undefined;
  const name = nameClaim === "email" ? email : claim(claims, nameClaim);
  if (typeof name !== "string" || !NAME.test(name)) {
    const lacking = nameClaim === "email" ? "verified email" : `usable claim "${nameClaim}"`;
    throw refuse(`it has no ${lacking}. Have the provider send one, or change oidc.nameClaim.`);
  }
  checkName(terms, name);
  const groups = [claim(claims, groupsClaim)].flat().filter((group) => typeof group === "string");
  return { name, email, groups, grants: grantsOfGroups(terms, groups) };
}
