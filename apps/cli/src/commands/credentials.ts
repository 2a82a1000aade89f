import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, SIGNERS } from "@watchbill/platform";
import { Fault, messageOf, SERVICES } from "@watchbill/protocol";
import { note } from "../terminal/output.ts";
import type { Invocation } from "./invocation.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const NAME = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;

/** It starts with a letter, since NATS reads a variable that starts with a digit as a number. */
const password = (): string => `w${randomBytes(32).toString("hex")}`;

/** By file name, which is also the key in the Secret. */
function generate(): Record<string, string> {
  const files: Record<string, string> = { token: password(), "permit.secret": password() };
  for (const user of [...SERVICES, "caller", "admin", "route"]) files[`nats-${user}`] = password();
  for (const signer of SIGNERS) {
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    files[`${signer}.key`] = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    files[`${signer}.pub`] = publicKey.export({ type: "spki", format: "pem" }).toString();
  }
  return files;
}

function writeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (readdirSync(folder).length > 0) throw new Error("it is not empty");
    for (const [name, text] of Object.entries(generate()))
      writeFileSync(join(folder, name), text, { mode: 0o600, flag: "wx" });
  } catch (error) {
    throw new Fault("INVALID_SETTINGS", `Cannot write to ${folder}: ${messageOf(error)}. Name a new folder.`);
  }
  note(`Wrote new credentials to ${folder}. \`kubectl create secret generic NAME --from-file\` takes it.`);
}

/** It only ever creates, so its account needs no right to read or change a Secret. */
async function createSecret(name: string, namespace: string | undefined, env: Env): Promise<void> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !existsSync(join(SERVICE_ACCOUNT, "token")))
    throw new Fault("INVALID_SETTINGS", "--secret needs a pod's service account. Elsewhere, use --output.");
  const read = (file: string): string => readFileSync(join(SERVICE_ACCOUNT, file), "utf8").trim();
  const where = namespace ?? read("namespace");
  const { Agent, request } = (await import("undici")).default;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const { statusCode, body } = await request(`${server}/api/v1/namespaces/${where}/secrets`, {
    method: "POST",
    dispatcher: new Agent({ connect: { ca: read("ca.crt") } }),
    signal: AbortSignal.timeout(30_000),
    headers: { authorization: `Bearer ${read("token")}`, "content-type": "application/json" },
    body: JSON.stringify({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: generate() }),
  }).catch((error: unknown) => {
    throw new Fault("UNAVAILABLE", `Cannot reach the Kubernetes API at ${server}: ${messageOf(error)}.`);
  });
  const answer = await body.text();
  if (statusCode === 409) note(`The Secret ${where}/${name} exists, and was left as it is.`);
  else if (statusCode < 300) note(`Created the Secret ${where}/${name}.`);
  else throw new Fault("UNAVAILABLE", `Kubernetes refused to create the Secret ${where}/${name}: ${answer}`);
}

export async function credentials(
  invocation: Invocation & { secret?: string; namespace?: string; output?: string },
): Promise<number> {
  const { secret, namespace, output, env } = invocation;
  for (const name of [secret, namespace]) {
    if (name !== undefined && !NAME.test(name))
      throw new Fault("INVALID_SETTINGS", `"${name}" is no Kubernetes name. Use a-z, 0-9 and dashes.`);
  }
  if (secret && !output) await createSecret(secret, namespace, env);
  else if (output && !secret && !namespace) writeFolder(output);
  else
    throw new Fault("INVALID_SETTINGS", "Give either --secret NAME [--namespace NAME] or --output FOLDER.");
  return 0;
}
