import { digestOf } from "@watchbill/platform";
import { Fault, messageOf } from "@watchbill/protocol";
import * as openid from "openid-client";
import type { GatewayContext } from "../context.ts";
import { identityOfClaims, lacksClaims } from "../identity/claims.ts";
import { sessionToken } from "../identity/sessions.ts";

/**
 * The authorization code flow. The page keeps its one secret, so there is neither a cookie nor any state here,
 * and any replica can finish what another began.
 */
export interface SignIn {
  provider: { host: string; consoleUrl: string };
  /** Gives where to send the person, and the secret to bring back. */
  begin(): Promise<{ url: string; secret: string }>;
  /** Takes the query with which the provider sent them back, and gives a session token. */
  finish(answer: { secret: string; query: string }): Promise<string>;
}

const TIMEOUT_SECONDS = 5;
const DISCOVERY_KEPT_MS = 10 * 60_000;

/** The secret is PKCE's verifier. State and nonce show in addresses, and neither leads back to it. */
function checksOf(secret: string): { state: string; nonce: string } {
  return { state: digestOf(`state ${secret}`), nonce: digestOf(`nonce ${secret}`) };
}

function refusal(error: unknown): Fault {
  const isProviders =
    error instanceof openid.AuthorizationResponseError || error instanceof openid.ResponseBodyError;
  const problem = isProviders
    ? `The identity provider refused the sign-in: ${(error.error_description ?? error.error).slice(0, 200)}.`
    : `The sign-in could not be completed: ${messageOf(error).slice(0, 200)}.`;
  return new Fault("UNAUTHENTICATED", `${problem} Try again. The gateway's log has the cause.`);
}

export function providerSignIn(context: GatewayContext): SignIn | undefined {
  const { settings, env, log } = context;
  const { oidc } = settings;
  if (!oidc?.client) return undefined;
  const { id, secretVariable, scopes } = oidc.client;
  const consoleUrl = settings.console.url;
  if (!consoleUrl)
    throw new Fault("INVALID_SETTINGS", "oidc.client needs console.url, where people reach the gateway.");
  const clientSecret = secretVariable && env[secretVariable]?.trim();
  if (secretVariable && !clientSecret)
    throw new Fault("INVALID_SETTINGS", `Set ${secretVariable} to the secret of the OIDC client ${id}.`);
  const issuer = new URL(oidc.issuer);
  const callback = `${consoleUrl}/signed-in`;
  let known: { configuration: Promise<openid.Configuration>; untilMs: number } | undefined;

  async function discover(): Promise<openid.Configuration> {
    const authentication = clientSecret ? openid.ClientSecretBasic(clientSecret) : openid.None();
    // The settings allow http only on loopback.
    const insecure = issuer.protocol === "http:" ? [openid.allowInsecureRequests] : [];
    const options = { timeout: TIMEOUT_SECONDS, execute: [...insecure, openid.enableNonRepudiationChecks] };
    try {
      return await openid.discovery(issuer, id, undefined, authentication, options);
    } catch (error) {
      known = undefined;
      log.warn({ err: error, issuer }, "the identity provider cannot be reached");
      throw new Fault(
        "UNAVAILABLE",
        "The identity provider cannot be reached. Try again, or use a static token. The gateway's log has the cause.",
        { retryAfterSeconds: 5 },
      );
    }
  }

  function configuration(): Promise<openid.Configuration> {
    if (!known || known.untilMs < Date.now())
      known = { configuration: discover(), untilMs: Date.now() + DISCOVERY_KEPT_MS };
    return known.configuration;
  }

  const claimsOf = async (secret: string, query: string): Promise<Record<string, unknown>> => {
    const client = await configuration();
    const { state, nonce } = checksOf(secret);
    const checks = { pkceCodeVerifier: secret, expectedState: state, expectedNonce: nonce };
    const answer = Object.assign(new URL(callback), { search: query });
    const tokens = await openid.authorizationCodeGrant(client, answer, checks);
    const claims = tokens.claims();
    if (!claims) throw new Error("the provider sent no ID token");
    if (!lacksClaims(oidc, claims) || !client.serverMetadata().userinfo_endpoint) return claims;
    const more = await openid.fetchUserInfo(client, tokens.access_token, claims.sub);
    // One's flag must not vouch for the other's address.
    const { email, email_verified } = claims.email && claims.email_verified !== undefined ? claims : more;
    return { ...more, ...claims, email, email_verified };
  };

  return {
    provider: { host: issuer.host, consoleUrl },
    async begin() {
      const secret = openid.randomPKCECodeVerifier();
      const url = openid.buildAuthorizationUrl(await configuration(), {
        ...checksOf(secret),
        redirect_uri: callback,
        scope: [...new Set(["openid", ...scopes])].join(" "),
        code_challenge: await openid.calculatePKCECodeChallenge(secret),
        code_challenge_method: "S256",
      });
      return { url: url.href, secret };
    },
    async finish({ secret, query }) {
      const claims = await claimsOf(secret, query).catch((error: unknown) => {
        if (error instanceof Fault) throw error;
        // Not the whole error, whose cause can hold the provider's tokens.
        const { cause, status, error: code } = Object(error);
        const detail = cause instanceof Error ? cause.message : undefined;
        log.warn({ problem: messageOf(error), detail, status, code }, "a sign-in failed");
        throw refusal(error);
      });
      const token = sessionToken(context, identityOfClaims({ ...settings, oidc }, claims));
      const { name } = await context.authenticate(token);
      log.info({ by: name }, "signed in");
      return token;
    },
  };
}
