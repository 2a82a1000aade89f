import { create } from "@bufbuild/protobuf";
import type { ServiceContext, Stored } from "@watchbill/platform";
import {
  type AgentChange,
  AgentChangeSchema,
  addresses,
  CurrentCatalogSchema,
  isFault,
  SignedSchema,
  type Version,
  VersionSchema,
} from "@watchbill/protocol";

/** Each map leads from "space/agent" to a digest. */
export function changesBetween(before: Map<string, string>, after: Map<string, string>): AgentChange[] {
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((agent) => {
    const [from, to] = [before.get(agent), after.get(agent)];
    const change = from ? (to ? "changed" : "removed") : "added";
    return from === to ? [] : [create(AgentChangeSchema, { agent, change, from, to })];
  });
}

/** Gives every catalog that has been current, oldest first. They never change, so each is read once. */
export function historyOf({
  store,
  keys,
  definitions,
  bus,
}: ServiceContext): () => Promise<Stored<Version>[]> {
  const versions: Stored<Version>[] = [];
  let agents = new Map<string, string>();
  let reading: Promise<unknown> = Promise.resolve();

  async function catchUp(): Promise<Stored<Version>[]> {
    const address = addresses.currentCatalog;
    for await (const pointer of store.oldestFirst(address, SignedSchema, versions.at(-1)?.seq)) {
      try {
        const { digest } = keys.open("registry", CurrentCatalogSchema, pointer.value);
        const roster = await definitions.pinned(digest);
        const message = await bus.manager.streams.getMessage(address.stream, { seq: pointer.seq });
        const changes = changesBetween(agents, roster.agents);
        const publishedAt = message?.time.toISOString();
        const value = create(VersionSchema, { digest, publishedAt, agents: roster.agents.size, changes });
        versions.push({ ...pointer, value });
        agents = roster.agents;
      } catch (error) {
        // What was signed with keys that have been replaced cannot be trusted, or used.
        if (!isFault(error, "FORBIDDEN")) throw error;
      }
    }
    return versions;
  }

  return () => {
    const next = reading.then(catchUp, catchUp);
    reading = next;
    return next;
  };
}
