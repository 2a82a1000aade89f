import { z } from "zod";
import type { Api, Request } from "./api.ts";
import { discover, NODE, type Type } from "./discovery.ts";
import type { KubeObject } from "./objects.ts";

export const OBJECTS_MAX = 5000;
const CHUNK = 500;

export const namespaceSchema = z.string().regex(/^[a-z0-9][a-z0-9-]{0,62}$/, "Not the name of a namespace");
/** A URL would resolve "." and "..", even if they were escaped. */
export const nameSchema = z.string().regex(/^\w[\w.:@-]{0,252}$/, "Not the name of a Kubernetes object");
export const kindSchema = z
  .string()
  .min(1)
  .max(253)
  .describe("As kubectl takes it: pods, deploy, Ingress, or plural.group.");
export const objectSchema = z.strictObject({
  kind: kindSchema,
  namespace: namespaceSchema.optional().describe("Needed unless the kind has no namespace."),
  name: nameSchema,
});

export interface Address {
  type: Type;
  namespace?: string;
  name: string;
}

interface Search extends Pick<Request, "query" | "accept" | "signal"> {
  type: Type;
  namespace?: string;
}

interface Chunk {
  metadata?: { continue?: string };
  items?: unknown[];
  rows?: unknown[];
}

/** The objects that a resource may reach. Every path is made here, so that the allow-list holds for all. */
export class Cluster {
  readonly api: Api;
  readonly #namespaces?: string[];
  #types = new Map<string, Type>();

  constructor(api: Api, namespaces?: string[]) {
    this.api = api;
    this.#namespaces = namespaces;
  }

  async type(kind: string, signal: AbortSignal): Promise<Type> {
    const name = kind.toLowerCase();
    if (!this.#types.has(name)) this.#types = await discover(this.api, signal);
    const type = this.#types.get(name);
    if (type) return type;
    const known = new Set([...this.#types.values()].map(({ plural }) => plural));
    throw new Error(`The cluster has no kind "${kind}". It has: ${[...known].sort().join(", ")}.`);
  }

  path({ type, namespace, name }: Address): string[] {
    if (type.namespaced && !namespace)
      throw new Error(`A ${type.kind} is in a namespace. Give \`namespace\`.`);
    return [...this.#collection(type, namespace), name];
  }

  get(address: Address, signal: AbortSignal): Promise<KubeObject> {
    return this.api.json({ path: this.path(address), signal });
  }

  /** Ends once it has given OBJECTS_MAX. With no namespace, it searches all that are allowed. */
  async *chunks<Body extends Chunk>({ type, namespace, query, ...request }: Search): AsyncGenerator<Body> {
    let count = 0;
    for (const one of (type.namespaced && !namespace && this.#namespaces) || [namespace]) {
      const path = this.#collection(type, one);
      let next: string | undefined;
      do {
        const chunk = await this.api.json<Body>({
          ...request,
          path,
          query: { ...query, limit: CHUNK, continue: next },
        });
        yield chunk;
        count += (chunk.items ?? chunk.rows ?? []).length;
        if (count >= OBJECTS_MAX) return;
        next = chunk.metadata?.continue;
      } while (next);
    }
  }

  async list<Item = KubeObject>(search: Search): Promise<Item[]> {
    const all: Item[] = [];
    for await (const { items } of this.chunks<{ items?: Item[] }>(search)) all.push(...(items ?? []));
    return all;
  }

  #collection({ group, version, plural, namespaced }: Type, namespace?: string): string[] {
    const allowed = this.#namespaces;
    if (allowed && !(namespaced ? allowed.includes(namespace ?? "") : !group && plural === NODE.plural))
      throw new Error(`This resource reaches only nodes and these namespaces: ${allowed.join(", ")}.`);
    const root = group ? ["apis", group, version] : ["api", version];
    return [...root, ...(namespaced && namespace ? ["namespaces", namespace] : []), plural];
  }
}
