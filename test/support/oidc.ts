import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

export const AUDIENCE = "https://watchbill.example";

function newKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID(), alg: "ES256" };
}

/** A real OpenID provider on loopback, whose token endpoint issues access tokens with the claims that a test asks for. */
export async function startProvider() {
  let handle;
  const server = createServer((request, response) => {
    return state.isDown ? request.socket.destroy() : handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const client = { client_id: "tests", client_secret: "secret", id_token_signed_response_alg: "ES256" };

  /** Signs with a new key from now on, and withdraws the old one. */
  function rotate() {
    state.key = newKey();
    handle = new Provider(issuer, {
      clients: [{ ...client, grant_types: ["client_credentials"], redirect_uris: [], response_types: [] }],
      jwks: { keys: [state.key] },
      ttl: { ClientCredentials: 600 },
      extraTokenClaims: (context) => JSON.parse(context.get("x-claims")),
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
    }).callback();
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
