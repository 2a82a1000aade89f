// Commands whose output is known well enough to stand in another's arguments. Matched against their source.

export const PRINTS_INTEGER = /^(wc -[clmw]|grep -(?=[EFiv]*c)[EFivc]+ .*|date (-u )?\+%s|nproc)$/;

export const PRINTS_NAMES =
  /^(pwd|git (rev-parse|merge-base)( --short| --abbrev-ref| --show-toplevel| \w[\w/.~^-]*)+|kubectl get [\w =,./-]+ -o name)$/;

/** Passes on some of its input, unchanged. */
export const PICKS_LINES = /^(head|tail)( -n ?\d+| -\d+)?$/;
