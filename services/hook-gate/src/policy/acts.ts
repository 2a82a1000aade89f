import type { JsonObject } from "@bufbuild/protobuf";

/** A word for each argument that was given. It arrives in a variable, so that none is parsed as source. */
type Words = (name: string) => string;

const ACTS = new Map<string, (words: Words, values: JsonObject) => string>([
  ["rm", (words, { recursive }) => `rm ${recursive ? "-rf" : "-f"} -- ${words("path")}`],
  ["chmod", (words) => `chmod -- ${words("mode")} ${words("path")}`],
  ["mkdir", (words) => `mkdir -p -- ${words("path")}`],
  ["diff", (words) => `diff -u -- ${words("file1")} ${words("file2")}`],
  ["tree", (words) => `tree -- ${words("path")}`],
  ["find", (words) => `find -- ${words("path")}`],
  ["git_status", () => "git status"],
  [
    "git_diff",
    (words, { staged }) => `git diff ${staged ? "--staged" : ""} ${words("ref")} -- ${words("path")}`,
  ],
  ["git_log", (words) => `git log ${words("ref")} -- ${words("path")}`],
  ["git_show", (words) => `git show ${words("ref")}`],
  ["git_blame", (words) => `git blame -- ${words("path")}`],
  ["git_add", (words) => `git add -- ${words("paths")}`],
  ["git_commit", (words) => `git commit -m ${words("message")}`],
  ["env", () => "env"],
  ["ps", () => "ps"],
]);

/** The shell command that a built-in tool's call amounts to, so that what restricts one restricts both. */
export function actOf(
  tool: string,
  values: JsonObject,
): { source: string; variables: Record<string, string> } | undefined {
  const variables: Record<string, string> = {};
  const words: Words = (name) =>
    [values[name] ?? []]
      .flat()
      .map((value, at) => {
        variables[`${name}_${at}`] = String(value);
        return `"$${name}_${at}"`;
      })
      .join(" ");
  const source = ACTS.get(tool)?.(words, values);
  return source ? { source, variables } : undefined;
}
