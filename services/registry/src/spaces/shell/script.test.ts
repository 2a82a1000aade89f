import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { compileScript, ScriptError, variableOf } from "./script.ts";

const cwd = mkdtempSync(join(tmpdir(), "watchbill-script-"));
writeFileSync(join(cwd, "for-globs"), "");
afterAll(() => rmSync(cwd, { recursive: true }));

function run(command, v, w = "") {
  const env = { PATH: process.env.PATH, [variableOf(0)]: v, [variableOf(1)]: w };
  const script = compileScript(command, ["v", "w"]);
  const { stdout, stderr } = spawnSync("bash", ["--norc", "-c", script], { cwd, env, encoding: "utf8" });
  return stdout + stderr;
}

// Source, and the text that bash should make of it.
const same = (...texts) => texts.map((text) => [text, text]);
const COMMON = [["{{v}}"], ["{{ v }}"], ["${{v}}", "$", ""], ...same("a", "{{.Go}}", "é")];
const QUOTES = [
  ["", "", [["\\ ", " "], ["\\$", "$"], ["\\\\", "\\"], ["$NONE{{v}}"]]],
  ["'", "'", same("\\", '"', "$x", "`", " * ", "\n", "#")],
  ['"', '"', [['\\"', '"'], ["\\\\", "\\"], ["$NONE{{v}}"], ...same("'", " * ", "\n")]],
  ["$'", "'", [["\\t", "\t"], ["\\'", "'"], ...same('"', "$x")]],
];
const HERE_DOCS = [
  ["EOF", [["\\$", "$"], ["\\\\", "\\"], ...same("'", '"', "\n")]],
  ["'EOF'", same("\\", "\\\n", "$x", "$(id)", "`id`", "'", '"')],
];

const pieces = (own) =>
  fc.array(fc.constantFrom(...COMMON, ...own), { minLength: 1, maxLength: 4 }).map((chosen) => ({
    source: chosen.map(([source]) => source).join(""),
    text: (v) => chosen.map(([, ...text]) => (text.length > 0 ? text.join(v) : v)).join(""),
  }));

const quoted = fc.oneof(
  ...QUOTES.map(([open, close, own]) =>
    pieces(own).map((it) => ({ ...it, source: open + it.source + close })),
  ),
);
const printing = fc.oneof(
  fc.array(quoted, { minLength: 1, maxLength: 3 }).map((parts) => ({
    source: `printf '<%s>\\n' ${parts.map(({ source }) => source).join("")}`,
    text: (v) => `<${parts.map(({ text }) => text(v)).join("")}>\n`,
  })),
  fc.oneof(
    ...HERE_DOCS.map(([delimiter, own]) =>
      pieces(own).map(({ source, text }) => ({
        source: `cat <<${delimiter}\n<${source}>\nEOF`,
        text: (v) => `<${text(v)}>\n`,
      })),
    ),
  ),
);
const WRAPPERS = [
  (inner) => inner,
  (inner) => `printf '%s\\n' "$(${inner}\n)"`,
  (inner) => `cat <(${inner}\n)`,
  (inner) => `if true; then ${inner}\nfi | cat`,
  (inner) => `f() { ${inner}\n}; f # {{v}}`,
];
const HOSTILE = [
  ...["$(touch ran)", "`touch ran`", "a[$(touch ran)]", "; touch ran", "\nEOF\n", "{{w}}", "{a,b}", "$HOME"],
  ...["'", '"', "\\", "*", "  ", "-n", "~", "&", "é", "\n"],
];
const value = fc.array(fc.constantFrom(...HOSTILE), { maxLength: 4 }).map((parts) => parts.join(""));

test("bash gets any value exactly, as one piece of data, however its placeholder is quoted", () => {
  fc.assert(
    fc.property(printing, fc.constantFrom(...WRAPPERS), value, ({ source, text }, wrap, v) => {
      expect(run(wrap(source), v)).toBe(text(v));
      expect(readdirSync(cwd)).toEqual(["for-globs"]);
    }),
    { seed: 2, numRuns: 400 },
  );
});

const V = `a[$(touch ran)] * ' " \\`;

test.each([
  ["printf %s \"`printf %s {{v}} ${{v}} '{{v}}'`\"", `${V}$${V}${V}`],
  ["cat <<< {{v}}", `${V}\n`],
  ["cat <<-EOF\n\t$(printf %s '{{v}}') {{v}}\n\tEOF", `${V} ${V}\n`],
  ['x={{v}}; y=({{v}} 2); printf %s "${x:-no}" "${y[0]}"', V + V],
  ["export x={{v}}; printenv x", `${V}\n`],
  ["printf %s {1,{{v}}}", `1${V}`],
  ["case x in {{w}}) echo glob;; *) echo exact;; esac", "exact\n"],
  ["[[ x == {{w}} || x =~ {{w}} ]] || echo exact", "exact\n"],
  ["[ {{v}} = {{w}} ] || echo differ", "differ\n"],
  [`sh -c 'printf %s "$1"' sh {{v}}`, V],
  ["n=$(echo {{v}} | grep -c bash); echo $((n + 1))", "1\n"],
  ["echo {{v}} bash | grep bash", `${V} bash\n`],
  ["echo '{{.State}} {{json .}} {{end}} {\"n\":{{w}}}'", '{{.State}} {{json .}} {{end}} {"n":*}\n'],
])("runs %s", (command, expected) => {
  expect(run(command, V, "*")).toBe(expected);
  expect(readdirSync(cwd)).toEqual(["for-globs"]);
});

test.each([
  ...["echo $(({{v}} + 1))", "(( {{v}} ))", "echo $[{{v}}]", "let x={{v}}", "[[ {{v}} -gt 1 ]]"],
  ...["for ((i = 0; i < {{v}}; i++)); do :; done", "cat <<E\n$(({{v}}))\nE", "declare -i n={{v}}"],
  ...["echo ${a[{{v}}]}", "a[{{v}}]=1", "a=([{{v}}]=1)", "echo ${x:{{v}}}", "declare -a a={{v}}"],
  ...["eval {{v}}", "command eval 'echo {{v}}'", "trap 'rm {{v}}' EXIT", "source <(echo {{v}})"],
  ...["sh -c 'echo {{v}}'", 'sudo /bin/bash -o pipefail -ec "{{v}}"', "kubectl exec p -- sh -c {{v}}"],
  ...[
    "echo {{v}} | sh",
    "bash <<E\n{{v}}\nE",
    "bash -s a <<< {{v}}",
    "bash {{v}} {{w}}",
    "ssh -p 2 h ls {{v}}",
  ],
  ...["{{v}} {{w}}", "read {{v}}", "printf -v {{v}} x", "printf {{v}} x", "unset {{v}}", "export {{v}}"],
  ...["[[ -v {{v}} ]]", "[ -v {{v}} ]", "test {{v}} {{w}}", "echo >&{{v}}", "PS4={{v}}"],
  ...["n={{v}}; echo $((n))", 'a={{v}}; b=$a; eval "$b"', "n={{v}}; echo ${!n}", "declare -i n; n={{v}}"],
  ...[
    "for n in {{v}}; do echo ${x:n}; done",
    "cat <<{{v}}\nx\n{{v}}",
    "echo \\{{v}}",
    "echo `echo \\`echo {{v}}\\``",
  ],
  ...["echo 'open", "echo $(if)"],
])("refuses %s", (command) => {
  expect(() => compileScript(command, ["v", "w"])).toThrow(ScriptError);
});
