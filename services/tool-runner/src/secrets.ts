import type { Settings } from "@watchbill/platform";

/** Stands where a secret was. A file that gains one has had its secret overwritten. */
export const REDACTED = "[REDACTED]";

const PASSWORD = "pass(?:word|wd|phrase)";
/** Names of secrets, less those of page tokens and of Kubernetes Secrets that are only referred to. */
const NAME = `(?:${PASSWORD}|(?<!existing|pull|tls)secret|(?<!page_?|next_?|continuation)token|(?:api|access|secret|private|client|signing|encryption|master)[_-]?key(?:[_-]data)?)`;
/** Not a placeholder, a reference to a variable, a switch, a type, or what an earlier pattern left. */
const LITERAL = String.raw`(?![$<{*%]|\[REDACTED|(?:true|false|null|none|undefined|string|required|optional)\b)`;
const BASE64_LINE = String.raw`(?:[\w+/=]{1,76}|[\w-]+: .{1,80}|)`;
/** As it is, or as JSON writes it. A diff or a search puts something before each line. */
const NEXT_LINE = String.raw`(?:\r?\n[ +>-]*|\\n)`;

/** A match is the secret, or has it in a group of that name. */
const SHAPES = [
  // Either end of a key may have been cut off.
  new RegExp(
    String.raw`-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?<secret>(?:${NEXT_LINE}${BASE64_LINE}(?=\r?\n|\\n|$))+(?:\r?\n|\\n)?)`,
    "dg",
  ),
  /-----END [A-Z ]{0,30}PRIVATE KEY(?<=(?<![\w+/=])(?<secret>(?:[\w+/=]{1,76}\r?\n){1,200})-----END [A-Z ]{0,30}PRIVATE KEY)/dg,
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
  new RegExp(String.raw`://[^\s:/@]{0,128}:${LITERAL}(?<secret>[^\s/?#]{1,256})@`, "dg"),

  new RegExp(
    String.raw`authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) ${LITERAL}(?<secret>[\w+/=.~-]{8,})`,
    "dgi",
  ),
  // A quoted value.
  new RegExp(String.raw`${NAME}["']?[ \t]*[:=][ \t]*(["'])${LITERAL}(?<secret>[^\s"']{6,})\1`, "dgi"),
  new RegExp(String.raw`${PASSWORD}["']?[ \t]*[:=][ \t]*(["'])${LITERAL}(?<secret>[^\n"']{6,})\1`, "dgi"),
  // A variable, to the end of its word.
  new RegExp(String.raw`(?=[A-Z_]+=)${NAME.toUpperCase()}=${LITERAL}(?<secret>[^\s"']{4,})`, "dg"),
  // The rest of a line of configuration. Code would have a dot, a bracket or a comma, and a type has a capital.
  new RegExp(
    String.raw`${PASSWORD}(?::[ \t]+| *= *)${LITERAL}(?<secret>(?!\w+\.\w|(?:\w*_)?${PASSWORD}\b)[^\s"'(\[]{5,}[^\s"',;(\[:])$`,
    "dgim",
  ),
  new RegExp(
    String.raw`${NAME}(?::[ \t]+| *= *)${LITERAL}(?<secret>(?=[\w+/~-]*\d)[\w+/~-]{8,}={0,2})(?=[\s&"']|$)`,
    "dgi",
  ),
  // An entry of a Kubernetes container's environment.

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
    if (end <= Math.max(start, from)) continue;
    masked += text.slice(from, start) + REDACTED;
    from = end;
  }
  return masked + text.slice(from);
}

interface Redactor {
  /** The filter that every tool's output passes before it leaves the runner. */
  redact(text: string): string;
  /** Has a credential masked from now on, whatever it looks like. Gives it back. */
  conceal(secret: string): string;
}

/** Masking anything shorter would garble ordinary text. */
const SECRET_LENGTH_MIN = 4;

export function createRedactor(patterns: string[] = []): Redactor {
  const all = [...patterns.map((pattern) => new RegExp(pattern, "dgm")), ...SHAPES];
  let known: string[] = [];
  return {
    redact: (text) =>
      all.reduce(
        mask,
        known.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text),
      ),
    conceal(secret) {
      if (secret.length < SECRET_LENGTH_MIN || known.includes(secret)) return secret;
      // The ways in which a server or a command commonly echoes one.
      const base64 = Buffer.from(secret).toString("base64");
      const forms = [
        secret,
        JSON.stringify(secret).slice(1, -1),
        encodeURIComponent(secret),
        base64.slice(0, Math.floor(secret.length / 3) * 4),
      ];
      known = [...new Set([...known, ...forms])].sort((a, b) => b.length - a.length);
      return secret;
    },
  };
}

/** The variables that the deployment hands to tools, resources and clones. */
export function credentialNames({ grants, resources, repository }: Settings): string[] {
  return [
    ...Object.values(grants).flatMap(({ secrets }) => secrets),
    ...(JSON.stringify(resources).match(/(?<=\$\{)\w+(?=\})/g) ?? []),
    ...(repository?.tokenVariable ? [repository.tokenVariable] : []),
  ];
}
