import { createHmac, hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { Fault } from "@watchbill/protocol";
import type { Identity } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import type { Source } from "./sources.ts";

interface Delivery {
  headers: IncomingHttpHeaders;
  body: Uint8Array;
}

interface Proof {
  offered: string[];
  expected(secret: string): string;
  remedy: string;
}

const SECRET_LENGTH_MIN = 16;
const SKEW_SECONDS_MAX = 300;

function mac(secret: string, prefix: string, body: Uint8Array): string {
  return createHmac("sha256", secret).update(prefix).update(body).digest("hex");
}

/** Each gives nothing if the request does not try the source's own way. */
const PROOFS: Record<Source, (delivery: Delivery, username?: string) => Proof | undefined> = {
  alertmanager({ headers }, username) {
    const offered = /^Basic +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    if (!offered) return undefined;
    return {
      offered: [offered],
      expected: (secret) => Buffer.from(`${username}:${secret}`).toString("base64"),
      remedy: "The username or password is wrong. Match basic_auth to alerts.alertmanager.",
    };
  },
  grafana({ headers, body }) {
    const offered = headers["x-grafana-alerting-signature"]?.toString();
    if (!offered) return undefined;
    const timestamp = headers["x-grafana-alerting-timestamp"]?.toString();
    if (timestamp !== undefined && !(Math.abs(Date.now() / 1000 - Number(timestamp)) <= SKEW_SECONDS_MAX)) {
      const problem = `The timestamp is not within ${SKEW_SECONDS_MAX} seconds of now. Check both clocks.`;
      throw new Fault("UNAUTHENTICATED", problem);
    }
    return {
      offered: [offered],
      expected: (secret) => mac(secret, timestamp ? `${timestamp}:` : "", body),
      remedy:
        "The signature is wrong. Use a secret of alerts.grafana, " +
        "and name the timestamp header X-Grafana-Alerting-Timestamp.",
    };
  },
  pagerduty({ headers, body }) {
    const offered = headers["x-pagerduty-signature"]?.toString();
    if (!offered) return undefined;
    return {
      offered: offered.split(",").map((signature) => signature.trim()),
      expected: (secret) => `v1=${mac(secret, "", body)}`,
      remedy: "No signature is right. Put the subscription's secret in a variable of alerts.pagerduty.",
    };
  },
};

/** Digests have one length, which the comparison needs. */
function isSame(first: string, second: string): boolean {
  return timingSafeEqual(hash("sha256", first, "buffer"), hash("sha256", second, "buffer"));
}

/** Gives the lookup of who sent a delivery: the source itself, or the holder of a bearer token. */
export function senderOf(
  { settings: { alerts }, env, authenticate }: GatewayContext,
  source: Source,
): (delivery: Delivery) => Promise<Identity> {
  const secrets = (alerts[source]?.secretVariables ?? []).map((variable) => {
    const secret = env[variable]?.trim() ?? "";
    if (secret.length >= SECRET_LENGTH_MIN) return secret;
    throw new Fault(
      "INVALID_SETTINGS",
      `Set ${variable} to the secret for alerts.${source}, of at least ${SECRET_LENGTH_MIN} characters.`,
    );
  });
  return async (delivery) => {
    const proof = secrets.length > 0 && PROOFS[source](delivery, alerts.alertmanager?.username);
    if (!proof) return authenticate(/^Bearer +(\S+)$/i.exec(delivery.headers.authorization ?? "")?.[1] ?? "");
    const expected = secrets.map(proof.expected);
    if (!proof.offered.some((offered) => expected.some((one) => isSame(offered, one))))
      throw new Fault("UNAUTHENTICATED", proof.remedy);
    return sourceIdentity(source, alerts[source]?.spaces);
  };
}

export function sourceIdentity(source: string, spaces?: string[]): Identity {
  return { name: `alerts:${source}`, groups: [], grants: [{ role: "dispatcher", spaces }] };
}
