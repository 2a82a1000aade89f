import { type DescMessage, fromBinary } from "@bufbuild/protobuf";
import { type Header, type Keys, Loader, type Message, readArchive, type Store } from "@watchbill/platform";
import {
  addresses,
  CurrentCatalogSchema,
  type Decided,
  DecisionSchema,
  Fault,
  FreezesSchema,
  isFault,
  Ruling,
  required,
  type Signed,
  SignedSchema,
  streams,
  WorkSchema,
} from "@watchbill/protocol";

/** What a restore must know of a backup before it writes anything. */
export interface Survey {
  header: Header;
  bytes: number;
  /** The last of each. */
  catalog?: Signed;
  freezes?: Signed;
  /** Decisions that were on their way to a run. */
  queued: Decided[];
}

function signedIn(message: Message): Signed {
  return fromBinary(SignedSchema, Loader.packetOf(message).data);
}

/** Reads the whole file, and so throws if any of it is damaged. */
export async function survey(file: string): Promise<Survey> {
  const found: Partial<Survey> & Pick<Survey, "bytes" | "queued"> = { bytes: 0, queued: [] };
  const last = new Map<string, Message>();
  const work: Message[] = [];
  for await (const line of readArchive(file)) {
    if (line.kind === "watchbill-backup") found.header = line;
    if (line.kind !== "message") continue;
    found.bytes += Buffer.byteLength(line.data, "base64") + line.subject.length;
    if (line.subject === addresses.currentCatalog.subject || line.stream === streams.freezes)
      last.set(line.stream, line);
    if (line.stream === streams.work && Buffer.from(line.data, "base64").includes("decided:"))
      work.push(line);
  }
  // Only now are they known to be sound.
  for (const message of work) {
    const { kind } = fromBinary(WorkSchema, Loader.packetOf(message).data).input ?? {};
    if (kind?.case === "decided") found.queued.push(kind.value);
  }
  const [catalog, freezes] = [streams.definitions, streams.freezes]
    .map((stream) => last.get(stream))
    .map((message) => message && signedIn(message));
  return { ...found, header: required(found.header, "header"), catalog, freezes };
}

export function isApproved({ payload }: Signed): boolean {
  return fromBinary(DecisionSchema, payload).ruling === Ruling.APPROVED;
}

function mismatch(signer: string): Fault {
  return new Fault(
    "CONFLICT",
    `The backup was signed with another ${signer} key than this deployment has, so its runs could not go on. Give the deployment the keys of the one that was backed up.`,
  );
}

/** False: there is nothing here to check them against. */
export async function checkKeys({ catalog, freezes }: Survey, store: Store, keys?: Keys): Promise<boolean> {
  function check(signer: "registry" | "gateway", schema: DescMessage, signed?: Signed): void {
    try {
      if (signed) keys?.open(signer, schema, signed);
    } catch (error) {
      throw isFault(error, "FORBIDDEN") ? mismatch(signer) : error;
    }
  }
  check("registry", CurrentCatalogSchema, catalog);
  check("gateway", FreezesSchema, freezes);

  // One key gives one signature, so a registry that has published the same catalog shows which it has.
  const theirs = (await store.last(addresses.currentCatalog, SignedSchema))?.value;
  if (keys) {
    check("registry", CurrentCatalogSchema, theirs);
    return true;
  }
  if (!catalog || !theirs || Buffer.compare(catalog.payload, theirs.payload) !== 0) return !catalog;
  if (Buffer.compare(catalog.signature, theirs.signature) !== 0) throw mismatch("registry");
  return true;
}
