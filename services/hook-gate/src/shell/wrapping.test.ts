import fc from "fast-check";
import { expect, test } from "vitest";
import { readShell } from "./index.ts";

type Wrap = (inner: string) => string;

const RUNS = { seed: 20_250_101, numRuns: 3000 };
const quote: Wrap = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const BLOCKED = [
  ["rm -rf", "rm -rf build"],
  ["rm -rf", "rm build --force -R"],
  ["git_push", "git -C repo push origin"],
  ["git push --force", "git push -f"],
  ["kubectl delete", "kubectl -n shop delete pod api"],
  ["chmod 777", "chmod 777 a"],
  ["reboot", "reboot"],
];

const SPELLINGS: Wrap[] = [
  (word) => word,
  quote,
  (word) => `"${word}"`,
  (word) => `\\${word}`,
  (word) => `${word[0]}''${word.slice(1)}`,
  (word) => `${word[0]}\\\n${word.slice(1)}`,
  (word) => `$'\\x${word.charCodeAt(0).toString(16)}'${word.slice(1)}`,
  (word) => `{${word},}`,
];

const DISGUISES: Wrap[] = [
  (word) => `$(echo ${word})`,
  (word) => `"$(echo ${word})"`,
  (word) => `\${unset:-${word}}`,
  (word) => `${word}$empty`,
];

const PREFIXES = [
  "sudo -u a",
  "env -i A=1",
  "timeout -k 1 5",
  "nice -n 5",
  "nohup",
  "xargs -n1",
  "stdbuf -oL",
];

const SYNTAX: Wrap[] = [
  (inner) => `ls; ${inner}`,
  (inner) => `true && ${inner}`,
  (inner) => `ls | { ${inner}\n} 2>&1 &\nwait`,
  (inner) => `! ( ${inner}\n)`,
  (inner) => `time { ${inner}\n}`,
  (inner) => `if ls; then :; elif ${inner}\nthen :; fi`,
  (inner) => `until ls; do ${inner}\ndone`,
  (inner) => `for a in $( ${inner}\n); do :; done`,
  (inner) => `case a in b) ;; *) ${inner}\n;; esac`,
  (inner) => `ls() { ${inner}\n}`,
  (inner) => `coproc { ${inner}\n}`,
  (inner) => `echo "a $( ${inner}\n)"`,
  (inner) => `echo \`${inner.replace(/[\\`$]/g, "\\$&")}\n\``,
  (inner) => `echo \${a:-$( ${inner}\n)}`,
  (inner) => `echo {a,"$( ${inner}\n)"}`,
  (inner) => `echo $((1 + $( ${inner}\n)))`,
  (inner) => `a=(b "$( ${inner}\n)")`,
  (inner) => `[[ -n $( ${inner}\n) ]]`,
  (inner) => `cat < <( ${inner}\n)`,
  (inner) => `cat <<< "$( ${inner}\n)"`,
  (inner) => `cat <<END${inner.length}\n$( ${inner}\n)\nEND${inner.length}\n:`,
  (inner) => `bash <<< ${quote(inner)}`,
  (inner) => `command bash -ec ${quote(inner)}`,
  (inner) => `eval ${quote(inner)}`,
  (inner) => `trap ${quote(inner)} EXIT`,
  (inner) => `watch -n1 ${quote(inner)}`,
  (inner) => `find . -exec bash -c ${quote(inner)} \\;`,
];

function wrapped(spellings: Wrap[]) {
  return fc
    .record({
      blocked: fc.constantFrom(...BLOCKED),
      spelt: fc.array(fc.constantFrom(...spellings), { minLength: 6, maxLength: 6 }),
      prefixes: fc.array(fc.constantFrom(...PREFIXES), { maxLength: 3 }),
      layers: fc.array(fc.constantFrom(...SYNTAX), { maxLength: 4 }),
    })
    .map(({ blocked: [pattern, command], spelt, prefixes, layers }) => {
      const words = command.split(" ").map((word, at) => spelt[at](word));
      return {
        pattern,
        source: layers.reduce((inner, wrap) => wrap(inner), [...prefixes, ...words].join(" ")),
      };
    });
}

test("a blocked command is found however it is spelt and wrapped", () => {
  fc.assert(
    fc.property(wrapped(SPELLINGS), ({ pattern, source }) => {
      const { syntaxError, readsOnly, matches } = readShell(source);
      expect([syntaxError, readsOnly, matches(pattern)]).toEqual([undefined, false, "yes"]);
    }),
    RUNS,
  );
});

test("a blocked command with unreadable words is never cleared", () => {
  fc.assert(
    fc.property(wrapped([...SPELLINGS, ...DISGUISES]), ({ pattern, source }) => {
      const { readsOnly, matches } = readShell(source);
      expect(readsOnly).toBe(false);
      expect(matches(pattern)).not.toBe("no");
    }),
    RUNS,
  );
});

test("any text gets a reading", () => {
  const pieces = fc.constantFrom(..."$(){}[]<>|&;'\"`\\\n #=*!,-a", "sed ", "awk ", "eval ", "<<", "..");
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 30, size: "max" }), (source) => {
      const { readsOnly, opaque } = readShell(source);
      expect(readsOnly && opaque).toBe(false);
    }),
    RUNS,
  );
});
