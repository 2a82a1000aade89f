import { Effect, mayUse, type ResourceGrants } from "@watchbill/protocol";
import { CODE } from "./code-settings.ts";

/** A resource that a tool in code holds. The sandbox is the resource "workspace". */
export interface Holding {
  resource: string;
  write: boolean;
}

interface Granting {
  resources: Record<string, ResourceGrants>;
  code?: { spaces: string[] };
}

/** A tool's resource spells out what it holds, as in "code+metrics+prod:write". So its grants are known without its code. */
export function codeResource(holdings: Holding[]): string {
  const parts = holdings.map(({ resource, write }) => (write ? `${resource}:write` : resource));
  return [CODE, ...new Set(parts.sort())].join("+");
}

/** Nothing, unless this is the resource of a tool in code. */
export function holdingsOf(name: string): Holding[] | undefined {
  const [first, ...parts] = name.split("+");
  if (first !== CODE) return undefined;
  return parts.map((part) => ({ resource: part.replace(/:write$/, ""), write: part.endsWith(":write") }));
}

export function holdsSandbox(name: string): boolean {
  return holdingsOf(name)?.some(({ resource }) => resource === "workspace") ?? false;
}

/** Who may use a tool's resource. For a tool in code, those who may use such tools and all that this one holds. */
export function grantsOf({ resources, code }: Granting, name: string): ResourceGrants | undefined {
  const holdings = holdingsOf(name);
  if (!holdings) return resources[name];
  if (!code) return undefined;
  const users = [CODE, ...code.spaces];
  const demands = [
    { grants: { spaces: users, writers: users }, write: false },
    ...holdings
      .filter(({ resource }) => resource !== "workspace")
      .map(({ resource, write }) => ({ grants: resources[resource] ?? { spaces: [], writers: [] }, write })),
  ];
  const named = new Set(demands.flatMap(({ grants }) => [...grants.spaces, ...grants.writers]));
  const spaces = [...named].filter((space) =>
    demands.every(({ grants, write }) => mayUse(grants, space, write ? Effect.IRREVERSIBLE : Effect.READ)),
  );
  return { spaces, writers: spaces };
}
