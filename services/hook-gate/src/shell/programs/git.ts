import type { Program, Table } from "./program.ts";

const FORCE = "-f --force";

const HISTORY: Program = {
  reads: true,
  valued: "-n -S -G -L --grep --author --since --until --after --before",
  flags: "--text",
  writes: "--output",
  hides: "--ext-diff",
};

/** `git branch x` creates what `git branch --list x` looks for. */
const LISTS: Program = {
  reads: true,
  operandsMax: 0,
  closed: true,
  readsWith: "-l --list --contains --no-contains --merged --no-merged --points-at",
  valued: "--sort --format",
};

export const GIT: Table = {
  git: {
    valued: "-C -c --git-dir --work-tree --namespace --config-env",
    flags: `-P --no-pager -p --paginate --bare --no-optional-locks --literal-pathspecs --no-replace-objects
      --no-advice --no-lazy-fetch`,
    hides: "-c --config-env --exec-path",
    harmless: {
      "-c": "^(color\\.\\w+|advice\\.\\w+|user\\.(name|email)|core\\.quote[pP]ath)=|^core\\.pager=cat$",
    },
    commands: {
      "log show diff whatchanged shortlog rev-list diff-tree diff-index diff-files range-diff": HISTORY,
      "blame annotate": HISTORY,
      "status describe rev-parse ls-files ls-tree cat-file show-ref show-branch for-each-ref": {
        reads: true,
      },
      "merge-base name-rev count-objects check-ignore check-attr cherry var version": { reads: true },
      grep: { reads: true, valued: "-e -f -A -B -C", hides: "-O --open-files-in-pager" },
      "ls-remote": { reads: true, hides: "--upload-pack --exec -u", operands: "^(?!ext::)[^\ufdd0]*$" },
      branch: {
        ...LISTS,
        spellings: [FORCE, "-d --delete"],
        flags: "-a --all -r --remotes -v --verbose --show-current --color --no-color",
        writes: "-d -f",
      },
      tag: { ...LISTS, spellings: [FORCE, "-d --delete"], attached: "-n", writes: "-d -f" },
      config: {
        reads: true,
        closed: true,
        operandsMax: 1,
        operands: "^list$|^\\w+\\.",
        readsWith: "-l --list --get --get-all --get-regexp",
        valued: "-f --file --type",
        flags: "--global --local --system --show-origin --show-scope --name-only --bool --int -z",
      },
      "symbolic-ref": { reads: true, closed: true, flags: "--short -q", operandsMax: 1 },
      remote: { reads: true, flags: "-v --verbose", commands: { "show get-url": { reads: true } } },
      reflog: { ...HISTORY, operands: "^(?!expire|delete|drop|write)[^\ufdd0\ufdd2]*$" },
      stash: { commands: { "list show": HISTORY } },
      "worktree notes": { commands: { list: { reads: true }, remove: { spellings: [FORCE] } } },
      submodule: {
        flags: "-q --quiet",
        commands: { "status summary": { reads: true }, foreach: { runs: "script", flags: "--recursive -q" } },
      },
      bisect: { commands: { log: { reads: true }, run: { runs: "command" } } },
      push: {
        spellings: [
          `${FORCE} --force-with-lease --mirror`,
          "-d --delete",
          "-n --dry-run",
          "-u --set-upstream",
        ],
        valued: "-o --push-option --repo",
        implies: { "^\\+": "-f", "^:.": "-d" },
        hides: "--receive-pack --exec",
      },
      "fetch pull clone": { hides: "--upload-pack" },
      commit: { spellings: ["-n --no-verify", "-a --all", "-m --message"], valued: "-m -F -C -c" },
      reset: { spellings: ["--hard"] },
      // A branch is rarely named like a file.
      checkout: { spellings: [FORCE], valued: "-b -B", implies: { "^\\.|/$|\\.[a-z]+$|\ufdd2": "--" } },
      switch: { spellings: [`${FORCE} --discard-changes`], valued: "-c -C" },
      restore: { spellings: ["-S --staged", "-W --worktree"], valued: "-s --source" },
      clean: {
        closed: true,
        spellings: [FORCE, "-n --dry-run"],
        readsWith: "-n",
        flags: "-d -x -X",
        valued: "-e",
      },
      rm: { spellings: [FORCE] },
      rebase: { scripts: "-x --exec" },
      difftool: { scripts: "-x --extcmd" },
      "filter-branch": { scripts: "--tree-filter --index-filter --env-filter --msg-filter --commit-filter" },
    },
  },
};
