import { hash } from "node:crypto";

/** A digest of what a change would replace. The platform's would bring all of that package into in-pod.js. */
export function basisOf(content: Uint8Array | string): string {
  return hash("sha256", content, "hex");
}
