import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Keys, loadKeys, readOrCreate, SIGNERS } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";

const FILES = [...SIGNERS.flatMap((signer) => [`${signer}.key`, `${signer}.pub`]), "permit.secret"];

export function readKeyFiles(folder: string): Record<string, string> {
  const found = FILES.filter((name) => existsSync(join(folder, name)));
  return Object.fromEntries(found.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

/** Replaces none: services may be running with them. */
export function writeKeyFiles(folder: string, files: Record<string, string>): void {
  const there = readKeyFiles(folder);
  const other = FILES.find((name) => there[name] && files[name] && there[name] !== files[name]);
  if (other) {
    throw new Fault(
      "CONFLICT",
      `${join(folder, other)} is not the key in the backup. Restore into a new --data folder.`,
    );
  }
  for (const name of FILES) {
    const text = files[name];
    if (text) readOrCreate(join(folder, name), () => text);
  }
}

/** The keys in a folder, if it has them. None is generated. */
export function findKeys(folder: string | undefined): { keys?: Keys; canFreeze: boolean } {
  if (!folder || !SIGNERS.every((signer) => existsSync(join(folder, `${signer}.pub`))))
    return { canFreeze: false };
  const canFreeze = existsSync(join(folder, "gateway.key"));
  return { keys: loadKeys(folder, canFreeze ? "gateway" : "operator"), canFreeze };
}
