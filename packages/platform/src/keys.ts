import {
  createHmac,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
  timingSafeEqual,
  verify,
} from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { create, type DescMessage, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import { Fault, PermitSchema, type ServiceName, type Signed, SignedSchema } from "@watchbill/protocol";
import { readOrCreate } from "./secret-file.ts";

export const SIGNERS = ["registry", "hook-gate", "gateway"] as const;
type Signer = (typeof SIGNERS)[number];

export interface Keys {
  sign<Desc extends DescMessage>(schema: Desc, message: MessageShape<Desc>): Signed;
  /** Throws FORBIDDEN unless that service signed it. */
  open<Desc extends DescMessage>(
    signer: Signer,
    schema: Desc,
    signed: Signed | undefined,
  ): MessageShape<Desc>;
}

function privateKey(folder: string, signer: ServiceName): KeyObject {
  const generate = (): string =>
    generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const file = join(folder, `${signer}.key`);
  // In this order: another process may be writing the pair, and it writes the private key first.
  if (existsSync(join(folder, `${signer}.pub`)) && !existsSync(file)) {
    throw new Fault("INVALID_SETTINGS", `${file} is missing. The ${signer} needs it beside its public key.`);
  }
  return createPrivateKey(readOrCreate(file, generate));
}

/** The file may hold earlier keys too, so that what they signed outlives a rotation. */
function publicKeysOf(folder: string, signer: Signer): KeyObject[] {
  const derive = (): string =>
    createPublicKey(privateKey(folder, signer)).export({ type: "spki", format: "pem" }).toString();
  const text = readOrCreate(join(folder, `${signer}.pub`), derive);
  return text.split(/(?=-----BEGIN )/).map((pem) => createPublicKey(pem));
}

/** The type's name is signed too, so a signature for one kind of message never passes for another. */
function signedBytes(schema: DescMessage, payload: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`${schema.typeName}\0`), payload]);
}

/**
 * A service needs every public key and only its own private one. Whatever is missing is generated.
 * A permit is checked on every call and only by a runner, which gains nothing by forging one. So the gate and
 * the runner share a secret for those, at a thirtieth of the cost of a signature.
 */
export function loadKeys(folder: string, service: ServiceName): Keys {
  const publicKeys = new Map(SIGNERS.map((signer) => [signer as string, publicKeysOf(folder, signer)]));
  const own = publicKeys.has(service) ? privateKey(folder, service) : undefined;
  const shared =
    service === "hook-gate" || service === "tool-runner"
      ? readOrCreate(join(folder, "permit.secret"), () => randomBytes(32).toString("hex"))
      : undefined;
  const mac = (schema: DescMessage, payload: Uint8Array): Buffer | undefined =>
    shared && schema === PermitSchema ? createHmac("sha256", shared).update(payload).digest() : undefined;

  function isGenuine(signer: Signer, schema: DescMessage, { payload, signature }: Signed): boolean {
    const expected = mac(schema, payload);
    if (expected) return expected.length === signature.length && timingSafeEqual(expected, signature);
    const bytes = signedBytes(schema, payload);
    return (publicKeys.get(signer) ?? []).some((key) => verify(null, bytes, key, signature));
  }

  return {
    sign(schema, message) {
      if (!own) throw new Fault("INTERNAL", `The ${service} signs nothing.`);
      const payload = toBinary(schema, message);
      const signature = mac(schema, payload) ?? sign(null, signedBytes(schema, payload), own);
      return create(SignedSchema, { payload, signature });
    },
    open(signer, schema, signed) {
      if (signed && isGenuine(signer, schema, signed)) return fromBinary(schema, signed.payload);
      throw new Fault(
        "FORBIDDEN",
        `A ${schema.name} was not signed by the ${signer}. Give the services matching keys.`,
      );
    },
  };
}
