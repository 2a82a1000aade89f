import { create, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import { digestOf, type ServiceContext } from "@watchbill/platform";
import {
  type AgentDefinition,
  AgentDefinitionSchema,
  addresses,
  CatalogSchema,
  CurrentCatalogSchema,
  qualifiedName,
  SignedSchema,
} from "@watchbill/protocol";

/** Stores the definitions, and then points at them with one write, so nobody sees half a change. */
export async function publish(
  { store, keys, definitions }: ServiceContext,
  { agents, workspace }: { agents: AgentDefinition[]; workspace: string },
): Promise<string> {
  const before = await definitions.current().catch(() => undefined);
  const stored = new Set(before && [before.digest, ...before.agents.values()]);

  async function put<D extends DescMessage>(schema: D, message: MessageShape<D>): Promise<string> {
    const signed = keys.sign(schema, message);
    const digest = digestOf(signed.payload);
    if (!stored.has(digest)) await store.push(addresses.definition(digest), SignedSchema, signed);
    return digest;
  }

  const entries = [];
  for (const agent of agents) {
    entries.push({ agent: qualifiedName(agent), digest: await put(AgentDefinitionSchema, agent) });
  }
  const digest = await put(CatalogSchema, create(CatalogSchema, { agents: entries, workspace }));
  if (digest !== before?.digest) {
    const pointer = keys.sign(CurrentCatalogSchema, create(CurrentCatalogSchema, { digest }));
    await store.push(addresses.currentCatalog, SignedSchema, pointer);
  }
  return digest;
}
