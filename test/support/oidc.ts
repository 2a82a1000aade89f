import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

export const AUDIENCE = "https://watchbill.example";

const LIFETIMES = ["AccessToken", "ClientCredentials", "Grant", "IdToken", "Interaction", "Session"];

function newKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID(), alg: "ES256" };
}

const LOGIN_PAGE = `<form><input name="as" aria-label="Account"><button>Log in</button></form><a href="?as=">Cancel</a>`;

/**
 * A real OpenID provider on loopback, whose token endpoint issues access tokens with the claims that a test asks for.
 * With a `consoleUrl`, its `people` can sign in there, through the client "console" or the secretless "public".
 */
export async function startProvider({ consoleUrl, people = {}, conformIdTokenClaims = true } = {}) {
  let provider;
  let handle;
  const server = createServer((request, response) => {
    if (state.isDown) return request.socket.destroy();
    return request.url.startsWith("/interaction/") ? interact(request, response) : handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const client = { client_id: "tests", client_secret: "secret", id_token_signed_response_alg: "ES256" };

  const forConsole = { redirect_uris: [`${consoleUrl}/signed-in`], id_token_signed_response_alg: "ES256" };
  const consoleClients = [
    { ...forConsole, client_id: "console", client_secret: "console-secret" },
    { ...forConsole, client_id: "public", token_endpoint_auth_method: "none" },
  ];

  /** The provider's own pages for development fetch a font from elsewhere. */
  async function interact(request, response) {
    const accountId = new URL(request.url, issuer).searchParams.get("as");
    if (accountId === null) return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
    if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  /** Signs with a new key from now on, and withdraws the old one. */
  function rotate() {
    state.key = newKey();
    provider = new Provider(issuer, {
      clients: [
        { ...client, grant_types: ["client_credentials"], redirect_uris: [], response_types: [] },
        ...(consoleUrl ? consoleClients : []),
      ],
      claims: { email: ["email", "email_verified"], profile: ["groups"] },
      conformIdTokenClaims,
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
      pkce: { required: () => true },
      jwks: { keys: [state.key] },
      ttl: Object.fromEntries(LIFETIMES.map((kind) => [kind, 600])),
      extraTokenClaims: (context) => JSON.parse(context.get("x-claims") || "{}"),
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        resourceIndicators: {
          enabled: true,
          getResourceServerInfo: (_, audience) => ({
            ...{ audience, scope: "", accessTokenFormat: "jwt" },
            jwt: { sign: { alg: "ES256" } },
          }),
        },
      },
    });
    handle = provider.callback();
  }

  async function token(claims, resource = AUDIENCE) {
    const response = await fetch(`${issuer}/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa("tests:secret")}`, "x-claims": JSON.stringify(claims) },
      body: new URLSearchParams({ grant_type: "client_credentials", resource }),
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()).access_token;
  }

  const state = { issuer, token, rotate, isDown: false };
  rotate();
  return state;
}
