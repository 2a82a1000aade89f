// The id of a child or a call is its parent's, then "~" and its place.

export function rootOf(id: string): string {
  return id.replace(/~.*/, "");
}

export function parentOf(id: string): string {
  return id.replace(/~[^~]*$/, "");
}

/** The page of a run, or of an agent or a call within one. */
export function runLink(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}

export function agentLink(qualifiedName: string): string {
  return `/agents/${qualifiedName.split("/").map(encodeURIComponent).join("/")}`;
}
