import type { Log, Settings } from "@watchbill/platform";
import { describeIssues, Fault, messageOf } from "@watchbill/protocol";
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { z } from "zod";

export type Provider = NonNullable<Settings["oidc"]>;

/** With a shared secret, whoever can check a token can also make one. */
const ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519".split(" ");
const TIMEOUT_MS = 5000;
/** A token with an unknown key has the keys fetched again, but no more often than this. */
const REFETCH_MS = 1000;
/** A key that the provider has withdrawn is trusted for no longer. */
const KEYS_KEPT_MS = 10 * 60_000;
const CLOCK_SKEW_SECONDS = 30;

async function discover(issuer: string): Promise<JWTVerifyGetKey> {
  const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`${url} answered ${response.status}`);
  }
  const isSafe = (keys: URL): boolean => keys.protocol === "https:" || keys.origin === new URL(issuer).origin;
  const { data, error } = z
    .object({
      issuer: z.literal(issuer),
      jwks_uri: z
        .url()
        .transform((text) => new URL(text))
        .refine(isSafe, "must be https"),
    })
    .safeParse(await response.json());
  if (error) throw new Error(`${url} does not fit oidc.issuer: ${describeIssues(error)}`);
  return createRemoteJWKSet(data.jwks_uri, {
    timeoutDuration: TIMEOUT_MS,
    cooldownDuration: REFETCH_MS,
    cacheMaxAge: KEYS_KEPT_MS,
  });
}

/** Gives the claims of a token that the provider signed. The provider is first asked when a token needs it. */
export function tokenVerifier(
  { issuer, audience }: Required<Pick<Provider, "issuer" | "audience">>,
  log: Log,
): (token: string) => Promise<JWTPayload> {
  let keys: Promise<JWTVerifyGetKey> | undefined;

  const keyFor: JWTVerifyGetKey = async (header, token) => {
    keys ??= discover(issuer).catch((error: unknown) => {
      keys = undefined;
      throw error;
    });
    try {
      return await (await keys)(header, token);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error;
      log.warn({ err: error, issuer }, "the identity provider's keys cannot be had");
      throw new Fault(
        "UNAVAILABLE",
        "The identity provider's keys cannot be had, so your token cannot be checked. Try again, or use a static token. The gateway's log has the cause.",
        { retryAfterSeconds: 5 },
      );
    }
  };

  const options = {
    ...{ issuer, audience, algorithms: ALGORITHMS },
    ...{ requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_SECONDS },
  };
  return async (token) => {
    try {
      return (await jwtVerify(token, keyFor, options)).payload;
    } catch (error) {
      if (error instanceof Fault) throw error;
      const problem = error instanceof errors.JWTExpired ? "it has expired" : messageOf(error).slice(0, 200);
      throw new Fault("UNAUTHENTICATED", `Your token is refused: ${problem}. Sign in again for a new one.`);
    }
  };
}
