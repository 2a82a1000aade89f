/** Stands where a secret was. A file that gains one has had its secret overwritten. */
export const REDACTED = "[REDACTED]";

const NAME =
  "(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|(?:api|access|secret|private|client)[_-]?key(?:[_-]data)?)";
/** Not a placeholder, a reference to a variable, or what an earlier pattern left. */
const LITERAL = String.raw`(?![$<{*%]|\[REDACTED)`;

/** A match is the secret, or has it in a group of that name. */
const SHAPES = [
  // Either end of a key may have been cut off.
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?<secret>[\s\S]*?)(?:-----END |$)/dg,
  /(?<![\w+/=]|[\w+/=]{40}\r?\n)(?<secret>(?:[\w+/=]{1,76}\r?\n){1,200})-----END [A-Z ]{0,30}PRIVATE KEY/dg,
  new RegExp(
    String.raw`\b(?:${[
      "(?:AKIA|ASIA)[A-Z0-9]{16}", // AWS
      String.raw`gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|npm_\w{36}`,
      String.raw`xox[abeprs]-[\w-]{10,}|xapp-[\w-]{20,}|hooks\.slack\.com/services/[\w/]{20,}`,
      String.raw`sk-(?=[\w-]*[A-Z]|[0-9a-f]{32})[\w-]{20,}|[rs]k_(?:live|test)_\w{16,}`, // Model providers, Stripe
      String.raw`AIza[\w-]{35}|ya29\.[\w-]{30,}|hv[sb]\.[\w-]{24,}|glsa_\w{30,}`, // Google, Vault, Grafana
      String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, // JWT
    ].join("|")})`,
    "dg",
  ),
  new RegExp(String.raw`://[^\s:/@]{0,128}:${LITERAL}(?<secret>[^\s/@]{1,256})@`, "dg"),
  new RegExp(
    String.raw`authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) ${LITERAL}(?<secret>[\w+/=.~-]{8,})`,
    "dgi",
  ),
  // A quoted value; an unquoted one that does not look like code; a variable; a Kubernetes environment entry.
  new RegExp(String.raw`${NAME}["']?[ \t]*[:=][ \t]*(["'])${LITERAL}(?<secret>[^\s"']{6,})\1`, "dgi"),
  new RegExp(
    String.raw`${NAME}(?:=|:[ \t]+)${LITERAL}(?<secret>(?=[^\s"'(]*\d)[^\s"'(),;&]{6,})(?![^\s,;&"'])`,
    "dgi",
  ),
  new RegExp(String.raw`(?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY)=${LITERAL}(?<secret>[^\s"'(),;&]{4,})`, "dg"),
  new RegExp(
    String.raw`name["']?: *["']?\w*${NAME}["']?,?\s+["']?value["']?: *["']?${LITERAL}(?<secret>[^\s"']+)`,
    "dgi",
  ),
];

function mask(text: string, pattern: RegExp): string {
  let masked = "";
  let from = 0;
  for (const { indices } of text.matchAll(pattern)) {
    const [start = 0, end = 0] = indices?.groups?.secret ?? indices?.[0] ?? [];
    if (end === start) continue;
    masked += text.slice(from, start) + REDACTED;
    from = end;
  }
  return masked + text.slice(from);
}

/** Gives the filter that every tool's output passes before it leaves the runner. */
export function createRedactor(patterns: string[] = []): (text: string) => string {
  const all = [...patterns.map((pattern) => new RegExp(pattern, "dgm")), ...SHAPES];
  return (text) => all.reduce(mask, text);
}
