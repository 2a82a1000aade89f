import { createReadStream, createWriteStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { create, fromBinary } from "@bufbuild/protobuf";
import { ensureStreams, type Keys, listStreams, storageUse, TREES } from "@watchbill/platform";
import {
  addresses,
  Fault,
  type Freeze,
  FreezeSchema,
  FreezesSchema,
  ListedSchema,
  messageOf,
  type Signed,
  SignedSchema,
  streams,
} from "@watchbill/protocol";
import { note, plain, print } from "../terminal/output.ts";
import { type Access, withStore } from "../upkeep/access.ts";
import { findKeys, writeKeyFiles } from "../upkeep/key-files.ts";
import { loadBackup } from "../upkeep/load.ts";
import type { Mended } from "../upkeep/mend.ts";
import { checkKeys, type Survey, survey } from "../upkeep/survey.ts";
import type { Invocation } from "./invocation.ts";

type Restore = Invocation & { freeze: boolean };

/** A backup is checked to its end before any of it is used, and a pipe can be read only once. */
async function rereadable<T>(file: string, use: (file: string) => Promise<T>): Promise<T> {
  if (file !== "-") {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found) throw new Fault("INVALID_REQUEST", `There is no file ${file}.`);
    if (found.isFile()) return use(file);
  } else if (process.stdin.isTTY) throw new Fault("INVALID_REQUEST", "Pipe a backup in, or name its file.");
  let folder: string | undefined;
  try {
    try {
      folder = mkdtempSync(join(tmpdir(), "watchbill-restore-"));
      const input = file === "-" ? process.stdin : createReadStream(file);
      await pipeline(input, createWriteStream(join(folder, "backup")));
    } catch (error) {
      const remedy = "Name a file, or set TMPDIR to a folder with room for the backup.";
      throw new Fault("INVALID_REQUEST", `Cannot copy the input: ${messageOf(error)}. ${remedy}`);
    }
    return await use(join(folder, "backup"));
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
}

/** Gives the replica count of the streams that are there. */
async function checkEmpty({ bus, settings }: Access, { bytes }: Survey): Promise<number | undefined> {
  const found = await listStreams(bus);
  const holdsRuns = [...TREES, streams.started, streams.intake];
  if (found.some(({ config, state }) => holdsRuns.includes(config.name) && state.messages > 0))
    throw new Fault("CONFLICT", "This store already has runs. Restore into a new install or --data folder.");
  const replicas = found[0]?.config.num_replicas;
  const { limitBytes } = await storageUse(bus, settings);
  if (bytes > limitBytes) {
    const sizes = `The backup holds ${bytes} bytes, and the limit here is ${limitBytes}.`;
    throw new Fault("STORAGE_FULL", `${sizes} Raise storage.maxBytes, and give NATS as much.`);
  }
  return replicas;
}

function freezesIn(signed: Signed | undefined): Freeze[] {
  return signed ? fromBinary(FreezesSchema, signed.payload).freezes : [];
}

/** A run goes on from the backup, and would decide again on whatever it did afterwards. */
async function freezeAll({ store }: Access, { header, freezes }: Survey, signer?: Keys): Promise<Signed> {
  const scoped = freezesIn(freezes).filter(({ scope }) => scope);
  if (signer) {
    const reason = `Restored from a backup of ${header.time}. What ran after that is not on record.`;
    const change = create(FreezeSchema, { by: "restore", reason, time: new Date().toISOString() });
    const all = create(FreezesSchema, { freezes: [...scoped, change], change, frozen: true });
    return signer.sign(FreezesSchema, all);
  }
  const own = (await store.last(addresses.freezes, SignedSchema))?.value;
  if (!own || !freezesIn(own).some(({ scope }) => !scope)) {
    throw new Fault(
      "INVALID_SETTINGS",
      "A restore freezes effects, which takes the gateway's key. Set WATCHBILL_KEYS to the folder of keys, or run `watchbill freeze` on this deployment first, or give --no-freeze.",
    );
  }
  for (const { scope } of scoped) note(`The backup had ${scope} frozen. Run \`watchbill freeze ${scope}\`.`);
  return own;
}

function report({ header }: Survey, { unfinished, pending, uncertain }: Mended, frozen: boolean): string {
  const list = (title: string, calls: string[]): string[] =>
    calls.length > 0 ? [title, ...calls.map((call) => `  ${call}`)] : [];
  return [
    `Restored the backup of ${header.time}. Unfinished runs, which go on from there: ${unfinished}.`,
    ...list("These calls may have run since. They end as uncertain, and are not run again:", uncertain),
    ...list("These still wait for approval. Check that none was approved and run since:", pending),
    frozen
      ? "Effects are frozen. Start the services, cancel any run that should not go on, then run `watchbill unfreeze`. Approve only after that: a freeze denies even an approved call."
      : "Effects are not frozen, so a run may repeat an effect that needs no approval.",
  ].join("\n");
}

async function restoreTo(access: Access, file: string, found: Survey, given: Restore): Promise<void> {
  const { bus, store, settings, data } = access;
  const replicas = await checkEmpty(access, found);
  const folder = given.env.WATCHBILL_KEYS || data?.file("keys");
  if (data && !given.env.WATCHBILL_KEYS && found.header.keys)
    writeKeyFiles(data.file("keys"), found.header.keys);
  const { keys, canFreeze } = findKeys(folder);
  if (data && !keys) {
    const remedy = `Put those of the deployment that was backed up in ${folder}.`;
    throw new Fault("INVALID_SETTINGS", `The backup holds no signing keys. ${remedy}`);
  }
  await ensureStreams(bus, settings, { replicas });
  if (!(await checkKeys(found, store, keys)))
    note("The signing keys could not be checked without WATCHBILL_KEYS. They must be those of the backup.");
  const freeze = given.freeze ? await freezeAll(access, found, canFreeze ? keys : undefined) : undefined;
  const mended = await loadBackup(access, file, { ...found, freeze });
  await store.push(addresses.restored, ListedSchema, create(ListedSchema, { atMs: Date.now() }));
  print(plain(report(found, mended, given.freeze)));
}

export async function restore(given: string, invocation: Restore): Promise<number> {
  await rereadable(given, async (file) => {
    const found = await survey(file);
    await withStore(invocation, (access) => restoreTo(access, file, found, invocation), { mayBeNew: true });
  });
  return 0;
}
