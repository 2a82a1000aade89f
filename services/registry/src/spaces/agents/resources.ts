import { CODE, grantsOf, holdingsOf } from "@watchbill/platform";
import { Effect, mayUse, RESOURCE_MARK, type ResourceGrants, type ToolDefinition } from "@watchbill/protocol";
import { z } from "zod";
import type { Fields } from "../source/fields.ts";
import { flag, listOf, text } from "../source/scalars.ts";

/** The deployment's resources, and their tools. */
export interface Offer {
  resources: Record<string, ResourceGrants & { kind: string }>;
  /** The spaces that may use tools in code. */
  code?: { spaces: string[] };
  tools: ToolDefinition[];
}

export const resourcesInput = listOf(
  z
    .preprocess(
      (entry) => (typeof entry === "string" ? { name: entry } : entry),
      z.strictObject({ name: text, write: flag.default(false), optional: flag.default(false) }),
    )
    .meta({ type: ["object", "string"] }),
);

export type Requests = z.output<typeof resourcesInput>;

const NAME_LENGTH_MAX = 64;

/** What the deployment lets a space use. Where two resources have a tool of one name, each gets its own. */
export function toolsOffered(offer: Offer, space: string): ToolDefinition[] {
  const allowed = offer.tools.filter(({ resource, effect }) => {
    const grants = grantsOf(offer, resource);
    return grants && mayUse(grants, space, effect);
  });
  return allowed.map((tool) => {
    const shared = allowed.some((other) => other !== tool && other.name === tool.name);
    const owner = holdingsOf(tool.resource) ? CODE : tool.resource;
    const name = shared ? `${tool.name}${RESOURCE_MARK}${owner}`.slice(0, NAME_LENGTH_MAX) : tool.name;
    return {
      ...tool,
      name,
      description: shared ? `${tool.description} On ${owner}.` : tool.description,
    };
  });
}

/** A request names a resource, or a kind: then it means every resource of that kind that the space may use. */
export function readRequests(
  requests: Requests,
  { id, offer, available }: { id: string; offer: Offer; available: ToolDefinition[] },
  fields: Fields,
): ToolDefinition[] {
  const usable = Object.entries(offer.resources).filter(([, grants]) => mayUse(grants, id, Effect.READ));
  return requests.flatMap(({ name, write, optional }) => {
    const meant = usable.filter(
      ([own, { kind }]) => (Object.hasOwn(offer.resources, name) ? own : kind) === name,
    );
    const lacking =
      meant.length === 0
        ? "spaces"
        : write && meant.some(([, grants]) => !mayUse(grants, id, Effect.IRREVERSIBLE)) && "writers";
    if (lacking && !optional) {
      fields.warn(
        ["resources"],
        `the deployment does not grant "${name}" to this space. Declare it in watchbill.yaml, with ${id} under "${lacking}".`,
      );
    }
    return available.filter(
      ({ resource, effect }) => meant.some(([own]) => own === resource) && (write || effect === Effect.READ),
    );
  });
}
