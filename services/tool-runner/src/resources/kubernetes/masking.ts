import { REDACTED } from "../../secrets.ts";

const SECRET_WORD =
  /pass(?:word|wd|phrase)|(?:require|db)pass|secret|token|credential|(?:api|access|private|master)key|[_.-]key(?![a-z])|(?<![a-z])(?:pass|pwd?|creds?|(?:master)?auth|authorization|cookie|salt)(?![a-z])/;
/** These say where a secret is, or how it is used. */
const ABOUT_A_SECRET = /(?:[_.-](?:name|namespace|file|path|dir|ref|type|mode|ttl|enabled)|topology_key)$/;
const VALUE = String.raw`(?<value>"[^"\n]*"|'[^'\n]*'|[^\s"';&]+)`;

/** Each match ends with a secret. */
const IN_TEXT = [
  /:\/\/[^\s:/@]{0,128}:(?<value>[^\s]{1,256})(?=@)/g,
  /(?<![\w.-])[\w.-]{1,64}:(?<value>\S{1,256})(?=@(?:tcp|unix)\()/g,
  /\b(?:Bearer|Basic) (?<value>[\w+/=.~-]{8,})/g,
  new RegExp(String.raw`\b(?:mysql\w*|mariadb[\w-]*)\b[^\n;|]{0,200}? -p${VALUE}`, "g"),
  new RegExp(String.raw`\b(?:sshpass|mongo\w*|login)\b[^\n;|]{0,200}? -p ?${VALUE}`, "g"),
  new RegExp(String.raw`\b(?:redis|valkey)-cli\b[^\n;|]{0,200}? -a ${VALUE}`, "g"),
  new RegExp(String.raw`(?:^|\s)(?:-u ?|--user[ =])["']?[\w.@-]{1,64}:(?!\d+\b)${VALUE}`, "g"),
];
/** A name and what joins it to its value: `name=`, `name: ` or `--name `. */
const NAMED = /(?<![\w.-])(?:([\w.-]{1,100})["']?[ \t]{0,8}[=:][ \t]{0,8}|(-[\w.-]{1,100})[ \t]+(?!-))/g;
const VALUE_HERE = new RegExp(VALUE, "y");

/** Hears of each value that is hidden. */
type Witness = (secret: string) => void;

export function namesSecret(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

function hide(value: string, witness?: Witness): string {
  const bare = value.replace(/^(["'])(.*)\1$/, "$2");
  if (/^(?:|true|false|\$\(\w+\)|\$\{\w+\}|\$[A-Z_]+)$/.test(bare)) return value;
  witness?.(bare);
  return REDACTED;
}

/** Hides the passwords in a command line, an address or a piece of configuration. */
export function maskText(given: string, witness?: Witness): string {
  const text = IN_TEXT.reduce(
    (text, pattern) =>
      text.replace(pattern, (match, value: string) => match.slice(0, -value.length) + hide(value, witness)),
    given,
  );
  let masked = "";
  let from = 0;
  for (const { 0: lead, 1: key, 2: flag, index } of text.matchAll(NAMED)) {
    if (index < from || !namesSecret(key ?? flag ?? "")) continue;
    VALUE_HERE.lastIndex = index + lead.length;
    const value = VALUE_HERE.exec(text)?.[0];
    if (!value) continue;
    masked += text.slice(from, index + lead.length) + hide(value, witness);
    from = VALUE_HERE.lastIndex;
  }
  return masked + text.slice(from);
}

/** An argument is secret by what comes before it. */
function maskArguments(words: string[], before: string[], witness?: Witness): string[] {
  let line = before.join(" ");
  let previous = before.at(-1) ?? "";
  return words.map((word) => {
    const [, flag, value] = /^(-*[\w.-]+=|-p)(.+)$/s.exec(word) ?? [];
    const secretAfter = (lead: string): boolean => maskText(`${lead}x`).endsWith(REDACTED);
    let masked: string;
    if (/^-[\w.-]+$/.test(previous) && !word.startsWith("--") && secretAfter(`${line} `))
      masked = hide(word, witness);
    else if (flag && value && secretAfter(`${line} ${flag}`)) masked = flag + hide(value, witness);
    else if (/^(?:-u|--user)$/.test(previous)) masked = maskText(`-u ${word}`, witness).slice(3);
    else masked = maskText(word, witness);
    line = `${line} ${word}`.slice(-300);
    previous = word;
    return masked;
  });
}

function isWords(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((word) => typeof word === "string");
}

function maskString(text: string, witness?: Witness): string {
  // Tools keep whole manifests in annotations.
  if (/^\s*[{[]/.test(text)) {
    try {
      return JSON.stringify(mask(JSON.parse(text), witness));
    } catch {
      // It only began like JSON.
    }
  }
  return /^\s*kind: *["']?Secret\b/m.test(text) ? REDACTED : maskText(text, witness);
}

function keysOnly(values: unknown): unknown {
  return values ? Object.fromEntries(Object.keys(values).map((key) => [key, REDACTED])) : undefined;
}

/** A copy of an object, or of a part of one, that is fit for a model. */
export function mask<Value>(value: Value, witness?: Witness): Value {
  if (typeof value === "string") return maskString(value, witness) as Value;
  if (Array.isArray(value)) return value.map((item) => mask(item, witness)) as Value;
  if (typeof value !== "object" || value === null) return value;

  const object = value as Record<string, unknown>;
  const field = (key: string, item: unknown): unknown => {
    if (key === "managedFields" || key.endsWith("/last-applied-configuration")) return undefined;
    if (key === "binaryData" || (object.kind === "Secret" && /^(?:data|stringData)$/.test(key)))
      return keysOnly(item);
    if (object.kind === "Secret" && key === "metadata" && item)
      return mask({ ...item, annotations: keysOnly((item as typeof object).annotations) });
    if ((key === "command" || key === "args") && isWords(item))
      return maskArguments(item, key === "args" && isWords(object.command) ? object.command : [], witness);
    const name = key === "value" && typeof object.name === "string" ? object.name : key;
    return typeof item === "string" && namesSecret(name) ? hide(item, witness) : mask(item, witness);
  };
  return Object.fromEntries(Object.entries(object).map(([key, item]) => [key, field(key, item)])) as Value;
}
