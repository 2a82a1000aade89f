import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import type { Env, Settings, Store } from "@watchbill/platform";
import {
  type Address,
  addresses,
  BatchSchema,
  Fault,
  type Permit,
  type PodRecord,
  ReceiptSchema,
  rootOf,
  workspaceOwner,
} from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import { clone } from "../clone.ts";
import { type Archive, ask } from "./ask.ts";
import { manifest, podName, WORKSPACE } from "./manifest.ts";
import { endOf, Namespace, type Pod, podFault } from "./namespace.ts";
import { makeRoom, treeKey } from "./sweep.ts";
import { PodWorkspace } from "./workspace.ts";

const ROOM_MS_MAX = 120_000;
const ROOM_POLL_MS = 1000;

type Call = Pick<Permit, "callId" | "workspace" | "workspaceId">;

function lost(why: string): Fault {
  return new Fault(
    "NOT_FOUND",
    `The workspace is lost, with all of its files: ${why}. No file or shell tool can work in this run any more. Say so, and start a new run if they are needed.`,
  );
}

/** No call has such an id. */
function recordOf(owner: string, workspaceId: string): Address {
  return addresses.record("receipt", `${owner}~${podName(workspaceId)}`);
}

/** One pod for each workspace. Its record in the tree is what tells a lost one from one not yet made. */
export class Pods {
  readonly namespace: Namespace;
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #env: Env;
  readonly #drafts: string;
  readonly #known = new LRUCache<string, PodWorkspace>({ max: 1000 });

  /** `drafts` is a folder for clones that are on their way to a pod. */
  constructor({ store, settings }: { store: Store; settings: Settings }, env: Env, drafts: string) {
    this.namespace = new Namespace(settings.sandbox.pod.namespace, env);
    this.#store = store;
    this.#settings = settings;
    this.#env = env;
    this.#drafts = drafts;
  }

  /** The commit that a workspace was cloned at, if it was. This starts no pod. */
  async baseOf({ workspaceId }: Call): Promise<string | undefined> {
    const owner = workspaceOwner(workspaceId);
    return owner && (await this.#recall(owner, workspaceId))?.base;
  }

  async open({ callId, workspace, workspaceId }: Call, signal: AbortSignal): Promise<PodWorkspace> {
    if (workspace) {
      throw new Fault(
        "INVALID_SETTINGS",
        "The pod sandbox cannot use a folder of the host. Leave out --workspace, and set `repository` if agents need its files.",
      );
    }
    const owner = workspaceOwner(workspaceId);
    if (!owner) throw new Fault("FORBIDDEN", "The call names no workspace.");
    const [name, rootId] = [podName(workspaceId), rootOf(callId) || owner];
    const { uid, base } =
      (await this.#recall(owner, workspaceId)) ?? (await this.#make({ owner, rootId }, workspaceId, signal));
    const pod = await this.namespace.settled(name, signal);
    if (!pod) {
      const { keepMinutes } = this.#settings.sandbox.pod;
      throw lost(
        `its pod ${name} was deleted, as happens ${keepMinutes} minutes after a run has finished, or with its node`,
      );
    }
    const end = pod.metadata.uid === uid ? endOf(pod) : "was replaced by another";
    if (end) throw lost(`its pod ${name} ${end}`);
    await this.#claim(pod, rootId, signal);

    const known =
      this.#known.get(uid) ??
      new PodWorkspace(
        { namespace: this.namespace, pod: name },
        { base, settings: this.#settings.sandbox, env: this.#env },
      );
    this.#known.set(uid, known);
    return known;
  }

  /** A follow-up is a tree of its own, and the sweep must wait for that too. */
  async #claim(pod: Pod, rootId: string, signal: AbortSignal): Promise<void> {
    const { annotations = {} } = pod.metadata;
    if (rootId !== workspaceOwner(annotations[WORKSPACE] ?? "") && !annotations[treeKey(rootId)])
      await this.namespace.annotate(pod, treeKey(rootId), rootId, signal);
  }

  async #recall(owner: string, workspaceId: string): Promise<PodRecord | undefined> {
    const kind = (await this.#store.last(recordOf(owner, workspaceId), ReceiptSchema))?.value.kind;
    return kind?.case === "pod" ? kind.value : undefined;
  }

  /** Several runners may do this at once, and one may take over from another at any step. */
  async #make(
    { owner, rootId }: { owner: string; rootId: string },
    workspaceId: string,
    signal: AbortSignal,
  ): Promise<PodRecord> {
    if (!(await this.#store.last(addresses.record("run", owner), BatchSchema)))
      throw lost("the run that it belongs to is past its retention");
    const name = podName(workspaceId);
    // Claimed from its birth, or the sweep could take a follow-up's pod for that of a tree long finished.
    const claims = rootId === owner ? {} : { [treeKey(rootId)]: rootId };
    await this.#create(name, manifest(workspaceId, this.#settings.sandbox, claims), signal);
    const pod = await this.namespace.settled(name, signal);
    const end = pod ? endOf(pod) : "was deleted";
    if (!pod || end) {
      // Unless another runner has recorded it, it held nothing yet, and the next call may try afresh.
      const recorded = await this.#recall(owner, workspaceId);
      if (recorded) return recorded;
      if (pod) await this.namespace.remove(name, signal, pod.metadata.resourceVersion);
      throw podFault(`The pod ${name} ${end} before it was ready.`);
    }
    const value = { uid: pod.metadata.uid, base: await this.#fill(name, signal) };
    const receipt = create(ReceiptSchema, { kind: { case: "pod", value } });
    const { kind } = (await this.#store.putFirst(recordOf(owner, workspaceId), ReceiptSchema, receipt)).value;
    if (kind.case !== "pod") throw new Fault("INTERNAL", "The workspace's record is of another kind.");
    return kind.value;
  }

  /** At the namespace's quota, a finished tree's pod gives way. If all are in use, this waits for one. */
  async #create(name: string, body: object, signal: AbortSignal): Promise<void> {
    const giveUpMs = Date.now() + ROOM_MS_MAX;
    while (!(await this.namespace.get(name, signal)) && !(await this.namespace.create(body, signal))) {
      if (Date.now() > giveUpMs)
        throw podFault(`The quota of ${this.namespace.name} has no room for another pod. Raise it.`);
      if (await this.namespace.get(name, signal)) return;
      await makeRoom(this.namespace, this.#store, signal);
      await sleep(ROOM_POLL_MS, undefined, { signal });
    }
  }

  /** The runner clones, since the pod has neither the network nor the token. Gives the commit. */
  async #fill(pod: string, signal: AbortSignal): Promise<string> {
    const { repository } = this.#settings;
    if (!repository) return "";
    // Named like the workspace of a tree that is gone, so that one left by a crash is swept.
    const draft = join(this.#drafts, `${randomUUID()}.0`);
    const archive = async (): Promise<Archive> => {
      await clone(repository, draft, { env: this.#env, signal });
      return { folder: draft, paths: ["."] };
    };
    return ask({ namespace: this.namespace, pod }, ["fill", {}], { signal, lock: "fill", archive }).finally(
      () => rm(draft, { recursive: true, force: true }),
    );
  }
}
