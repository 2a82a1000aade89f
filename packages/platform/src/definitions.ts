import {
  type AgentDefinition,
  AgentDefinitionSchema,
  AgentNames,
  addresses,
  type Bundle,
  BundleSchema,
  CATALOG_CHANGED,
  CatalogSchema,
  CurrentCatalogSchema,
  CurrentProblemsSchema,
  Fault,
  type Signed,
  SignedSchema,
  type SpaceProblems,
} from "@watchbill/protocol";
import { LRUCache } from "lru-cache";
import type { Bus } from "./bus.ts";
import { digestOf } from "./digest.ts";
import type { Keys } from "./keys.ts";
import type { Store } from "./store.ts";

/** A catalog, indexed. */
export interface Roster {
  digest: string;
  workspace: string;
  /** From "space/agent" to the digest of its definition. */
  agents: Map<string, string>;
  names: AgentNames;
}

/** How stale the current catalog can be if the announcement of a new one is missed. */
const CURRENT_TTL_MS = 1000;

/** Reads what the registry has published, and accepts nothing that it did not sign. */
export class Definitions {
  readonly #store: Store;
  readonly #keys: Keys;
  readonly #rosters = new LRUCache<string, Roster>({
    max: 32,
    fetchMethod: (digest) => this.#readRoster(digest),
  });
  readonly #agents = new LRUCache<string, AgentDefinition>({
    max: 2048,
    fetchMethod: (digest) => this.#readAgent(digest),
  });
  #current?: { roster: Promise<Roster>; untilMs: number };

  constructor(bus: Bus, store: Store, keys: Keys) {
    this.#store = store;
    this.#keys = keys;
    bus.nats.subscribe(CATALOG_CHANGED, { callback: () => this.refresh() });
  }

  /** Makes the next look at the current catalog go to the server. */
  refresh(): void {
    this.#current = undefined;
  }

  /** Throws UNAVAILABLE until a registry has published something. */
  current(): Promise<Roster> {
    if (!this.#current || this.#current.untilMs < Date.now()) {
      this.#current = { roster: this.#readCurrent(), untilMs: Date.now() + CURRENT_TTL_MS };
    }
    return this.#current.roster;
  }

  async pinned(digest: string): Promise<Roster> {
    return this.#rosters.get(digest) ?? this.#rosters.forceFetch(digest);
  }

  async agent(roster: Roster, qualified: string): Promise<AgentDefinition> {
    const digest = roster.agents.get(qualified);
    if (!digest) throw new Fault("AGENT_NOT_FOUND", `The catalog has no agent "${qualified}".`);
    return this.#agents.get(digest) ?? this.#agents.forceFetch(digest);
  }

  async bundle(digest: string): Promise<Bundle> {
    return this.#keys.open("registry", BundleSchema, await this.#readSigned(digest));
  }

  async problems(): Promise<SpaceProblems[]> {
    const stored = await this.#store.last(addresses.problems, SignedSchema);
    return stored ? this.#keys.open("registry", CurrentProblemsSchema, stored.value).spaces : [];
  }

  async #readCurrent(): Promise<Roster> {
    const stored = await this.#store.last(addresses.currentCatalog, SignedSchema);
    if (!stored) throw new Fault("UNAVAILABLE", "No agents have been published yet. Start the registry.");
    return this.pinned(this.#keys.open("registry", CurrentCatalogSchema, stored.value).digest);
  }

  async #readRoster(digest: string): Promise<Roster> {
    const catalog = this.#keys.open("registry", CatalogSchema, await this.#readSigned(digest));
    const agents = new Map(catalog.agents.map((entry) => [entry.agent, entry.digest]));
    return { digest, workspace: catalog.workspace, agents, names: new AgentNames([...agents.keys()]) };
  }

  async #readAgent(digest: string): Promise<AgentDefinition> {
    return this.#keys.open("registry", AgentDefinitionSchema, await this.#readSigned(digest));
  }

  async #readSigned(digest: string): Promise<Signed> {
    const signed = (await this.#store.last(addresses.definition(digest), SignedSchema))?.value;
    if (signed && digestOf(signed.payload) === digest) return signed;
    throw new Fault("INTERNAL", `The definition ${digest} is missing or damaged. Restart the registry.`);
  }
}
