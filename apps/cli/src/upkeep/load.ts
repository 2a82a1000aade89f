import { entry, recordDecision } from "@watchbill/journal";
import { type Header, Loader, type Message, QUEUES, readArchive, TREES } from "@watchbill/platform";
import {
  ApprovalRequestSchema,
  addresses,
  BatchSchema,
  required,
  type Signed,
  SignedSchema,
  streams,
} from "@watchbill/protocol";
import type { Access } from "./access.ts";
import { type Mended, mend } from "./mend.ts";
import type { Survey } from "./survey.ts";

/** In the order of the file. */
type Part = "queues" | "lists" | "trees";

interface Load extends Access {
  file: string;
  header: Header;
  loader: Loader;
}

/**
 * Parking says that a run's children and alarms have been sent, and those of the backup's last moments may
 * not be in its queues. A run that was handed over instead sends them again.
 */
async function unpark({ store, loader, header }: Load, message: Message): Promise<boolean> {
  const [kind, runId = ""] = message.subject.split(".").slice(4);
  const settledSeq = header.settled[message.stream] ?? Number.POSITIVE_INFINITY;
  if (kind !== "run" || message.seq <= settledSeq) return false;
  await loader.flush();
  const batch = await store.unpack(BatchSchema, Loader.packetOf(message));
  const at = batch.entries.findIndex(({ kind }) => kind.case === "parked");
  if (at < 0) return false;
  const entries = batch.entries.with(at, entry({ case: "handedOver", value: {} }));
  await loader.instead(message, () =>
    store.push(addresses.record("run", runId), BatchSchema, { ...batch, entries }),
  );
  return true;
}

/** Whoever is asked to approve must know that somebody may have done so already. */
async function warnApprover({ store, loader, header }: Load, message: Message): Promise<boolean> {
  if (message.stream !== streams.approvals) return false;
  const request = await store.unpack(ApprovalRequestSchema, Loader.packetOf(message));
  const approval = required(request.approval, "approval");
  approval.reason += ` Restored from a backup of ${header.time}: check that it was not run after that.`;
  await loader.instead(message, () =>
    store.push(addresses.approval(approval.id), ApprovalRequestSchema, request),
  );
  return true;
}

async function loadPart(load: Load, wanted: Part): Promise<void> {
  let part: Part = "queues";
  for await (const line of readArchive(load.file)) {
    if (line.kind === "watchbill-backup") continue;
    if (line.kind === "stream" && part !== "trees") {
      const next: Part = TREES.includes(line.stream)
        ? "trees"
        : QUEUES.includes(line.stream)
          ? "queues"
          : "lists";
      if (part === wanted && next !== wanted) break;
      part = next;
    }
    if (part !== wanted) continue;
    if (line.kind === "stream") await load.loader.begin(line);
    else if (!(await unpark(load, line)) && !(await warnApprover(load, line))) await load.loader.write(line);
  }
  await load.loader.flush();
}

/** Services may be running, so nothing is written before what it would set going is in place. */
export async function loadBackup(
  access: Access,
  file: string,
  { header, queued, freeze }: Survey & { freeze?: Signed },
): Promise<Mended> {
  const { store } = access;
  const loader = new Loader(access.bus);
  const load = { ...access, file, header, loader };
  const catalog = await store.last(addresses.currentCatalog, SignedSchema);
  const problems = await store.last(addresses.problems, SignedSchema);
  try {
    await loader.removeFollowers(header);
    await loadPart(load, "trees");
    await loader.removeGaps();
    // What the registry here has published stays current.
    if (catalog) await store.push(addresses.currentCatalog, SignedSchema, catalog.value);
    if (problems) await store.push(addresses.problems, SignedSchema, problems.value);
    if (freeze) await store.push(addresses.freezes, SignedSchema, freeze);
    for (const { callId, decision } of queued)
      await recordDecision(store, callId, required(decision, "decision"));
    await loadPart(load, "lists");
    await loader.addFollowers();
    const mended = await mend(access);
    await loadPart(load, "queues");
    return mended;
  } catch (error) {
    await loader.undo().catch(() => {});
    throw error;
  }
}
