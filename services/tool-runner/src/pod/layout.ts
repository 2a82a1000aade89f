/** The containers that run commands. `files` is the third, and runs only Watchbill's own code. */
export const SHELLS = ["read", "write"] as const;
export type Shell = (typeof SHELLS)[number];

export const PROGRAM = "/opt/watchbill/in-pod.js";
export const BUNDLE_PARTS = ["skills", "tools", "hooks"];

/** Only `files` has this folder. */
export const STATE = "/state";
/** In a shell's container. Its file `until` holds the second at which the present command's turn ends. */
export const TURN = "/turn";

/** Where `files` can write what a shell's container has at /<name>, read-only. */
export function backstage(shell: Shell, name: string): string {
  return `/shells/${shell}/${name}`;
}

/** A runner sends a sign of life this often, and counts as dead after a longer silence. */
export const PULSE_MS = 2000;
export const SILENCE_MS_MAX = 15_000;
/** How often a shell's first process looks at the turn. */
export const WATCH_MS = 200;
