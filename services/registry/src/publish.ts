import { create, type DescMessage, type MessageShape, toBinary } from "@bufbuild/protobuf";
import { digestOf, type ServiceContext } from "@watchbill/platform";
import {
  type AgentDefinition,
  AgentDefinitionSchema,
  addresses,
  BundleSchema,
  type CatalogEntry,
  CatalogSchema,
  CurrentCatalogSchema,
  isFault,
  qualifiedName,
  required,
  type Signed,
  SignedSchema,
  type ToolDefinition,
} from "@watchbill/protocol";
import pMap from "p-map";
import type { Loaded } from "./load.ts";

const WRITES = { concurrency: 64 };

export interface Draft extends Pick<Loaded, "agents" | "bundles" | "sources"> {
  workspace: string;
}

async function readCatalog(
  { store, keys }: ServiceContext,
  pointer: Signed,
): Promise<{ digest: string; entries: CatalogEntry[] } | undefined> {
  try {
    const { digest } = keys.open("registry", CurrentCatalogSchema, pointer);
    const stored = await store.last(addresses.definition(digest), SignedSchema);
    return { digest, entries: keys.open("registry", CatalogSchema, stored?.value).agents };
  } catch (error) {
    // Signed with keys that have been replaced since.
    if (isFault(error, "FORBIDDEN")) return undefined;
    throw error;
  }
}

export async function readAgent(
  { store, keys }: ServiceContext,
  digest: string,
): Promise<AgentDefinition | undefined> {
  const stored = await store.last(addresses.definition(digest), SignedSchema);
  return stored && keys.open("registry", AgentDefinitionSchema, stored.value);
}

export async function publishedTools(context: ServiceContext): Promise<ToolDefinition[]> {
  const pointer = await context.store.last(addresses.currentCatalog, SignedSchema);
  const catalog = pointer && (await readCatalog(context, pointer.value));
  const agents = await pMap(catalog?.entries ?? [], ({ digest }) => readAgent(context, digest), WRITES);
  return agents.flatMap((agent) => agent?.tools ?? []);
}

/** Stores all that a draft holds, once each, and gives the digest of its catalog. */
async function storeDraft(
  { store, keys }: ServiceContext,
  draft: Draft,
  known: Set<string>,
): Promise<string> {
  async function put<D extends DescMessage>(schema: D, message: MessageShape<D>): Promise<string> {
    const digest = digestOf(toBinary(schema, message));
    if (known.has(digest)) return digest;
    const address = addresses.definition(digest);
    const signed = keys.sign(schema, message);
    const written = await store.append(address, SignedSchema, { value: signed, afterSeq: 0 });
    const there = written ? signed : required(await store.last(address, SignedSchema), "definition").value;
    if (Buffer.compare(there.signature, signed.signature)) await store.push(address, SignedSchema, signed);
    known.add(digest);
    return digest;
  }

  await pMap(draft.bundles, (bundle) => put(BundleSchema, bundle), WRITES);
  const agents = await pMap(
    draft.agents,
    async (definition) => {
      const agent = qualifiedName(definition);
      return {
        agent,
        source: draft.sources.get(agent),
        digest: await put(AgentDefinitionSchema, definition),
      };
    },
    WRITES,
  );
  return put(CatalogSchema, create(CatalogSchema, { agents, workspace: draft.workspace }));
}

/**
 * Stores the definitions, and then points at them with one write, so nobody sees half a change.
 * That write names the pointer that it replaces, so replicas with the same files make one version.
 */
export async function publish(
  context: ServiceContext,
  draftOver: (current: CatalogEntry[]) => Promise<Draft>,
): Promise<string> {
  const { store, keys } = context;
  const known = new Set<string>();
  const pointerTo = (digest: string): Signed =>
    keys.sign(CurrentCatalogSchema, create(CurrentCatalogSchema, { digest }));
  for (;;) {
    const pointer = await store.last(addresses.currentCatalog, SignedSchema);
    const before = pointer && (await readCatalog(context, pointer.value));
    // What an earlier key signed is signed again, so that the earlier key can be withdrawn.
    const isOurs =
      before && Buffer.compare(pointerTo(before.digest).signature, pointer.value.signature) === 0;
    for (const { digest } of isOurs ? [before, ...before.entries] : []) known.add(digest);
    const digest = await storeDraft(context, await draftOver(before?.entries ?? []), known);
    if (digest === before?.digest) return digest;
    const value = pointerTo(digest);
    const afterSeq = pointer?.seq ?? 0;
    if (await store.append(addresses.currentCatalog, SignedSchema, { value, afterSeq })) return digest;
  }
}
