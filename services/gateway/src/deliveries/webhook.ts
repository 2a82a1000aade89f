// Follows Standard Webhooks 1.0.0.
import { createHmac } from "node:crypto";
import type { Env, Settings } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import { z } from "zod";
import type { Destination, Notice } from "./contract.ts";
import { exchange } from "./exchange.ts";
import { badVariable, headerValue } from "./variables.ts";
import { bodiesOf, eventOf } from "./webhook-bodies.ts";

type Given = Settings["deliveries"]["webhooks"][string];

/** Others, such as a 400 or a 401 while a secret is rotated, can pass. */
const PERMANENT = [410, 413, 422];

function keyOf(env: Env, variable: string): Buffer {
  const encoded = z.base64().safeParse(/^whsec_(.*)$/.exec(env[variable]?.trim() ?? "")?.[1]).data;
  const key = Buffer.from(encoded ?? "", "base64");
  if (key.length >= 24 && key.length <= 64) return key;
  throw badVariable(
    variable,
    'whsec_ and 24 to 64 random bytes in base64: "whsec_$(openssl rand -base64 32)"',
  );
}

function urlOf(name: string, { url, urlVariable }: Given, env: Env): URL {
  const text = z.url({ protocol: /^https?$/ }).safeParse(urlVariable ? env[urlVariable] : url).data;
  if (!text) throw badVariable(urlVariable ?? "url", `the http or https URL of the webhook ${name}`);
  const parsed = new URL(text);
  if (!parsed.username && !parsed.password) return parsed;
  throw new Fault(
    "INVALID_SETTINGS",
    `The URL of the webhook ${name} holds a login. Send that through headerVariables.`,
  );
}

function typeOf(event: Given["events"][number]): Notice["type"] {
  return event === "run.completed" || event === "run.failed" || event === "run.cancelled"
    ? "run.finished"
    : event;
}

export function webhook(name: string, given: Given, env: Env): Destination {
  const { events, match, timeoutSeconds } = given;
  const url = urlOf(name, given, env);
  const keys = given.secretVariables.map((variable) => keyOf(env, variable));
  const extra = Object.entries(given.headerVariables).map(([header, variable]) => [
    header.toLowerCase(),
    headerValue(env, variable, `the ${header} header of the webhook ${name}`),
  ]);
  return {
    name: `webhook-${name}`,
    types: events.map(typeOf),
    match,
    async deliver(notice, signal) {
      if (!events.some((event) => event === eventOf(notice))) return;
      for (const { id, body } of bodiesOf(notice)) {
        const timestamp = String(Math.floor(Date.now() / 1000));
        const sign = (key: Buffer): string =>
          `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
        const headers = {
          ...Object.fromEntries(extra),
          "webhook-id": id,
          "webhook-timestamp": timestamp,
          "webhook-signature": keys.map(sign).join(" "),
        };
        await exchange(url, { headers, body, timeoutSeconds, signal, permanent: PERMANENT });
      }
    },
  };
}
