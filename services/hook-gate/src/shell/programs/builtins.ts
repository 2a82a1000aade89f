import type { Table } from "./program.ts";

export const BUILTINS: Table = {
  ": true false echo pwd cd pushd popd dirs exit return break continue shift type help times": {
    reads: true,
  },
  // Its -v evaluates a subscript, so the word after it is treated like any variable that is set.
  "test [": { reads: true, options: "words", setsWith: "-v" },
  printf: { reads: true, options: "first", setsWith: "-v" },
  read: { reads: true, sets: true, options: "first", valued: "-d -i -n -N -p -t -u", setsWith: "-a" },
  "mapfile readarray": { reads: true, sets: true, valued: "-d -n -O -s -u -c -C", hides: "-C" },
  getopts: { sets: true },
  "declare typeset local readonly": { reads: true, sets: true, hides: "-i -n" },
  export: { reads: true, sets: true, exports: true, writes: "-f" },
  unset: { reads: true, sets: true, writes: "-f" },
  let: { reads: true, calculates: true },
  wait: { reads: true, setsWith: "-p" },
  jobs: { reads: true, hides: "-x" },
  set: {
    reads: true,
    closed: true,
    flags: "-e -u -x -v -f -E -C",
    valued: "-o",
    writes: "-o",
    harmless: { "-o": "^(pipefail|errexit|nounset|xtrace|noglob|noclobber|errtrace)$" },
  },
  shopt: {
    reads: true,
    closed: true,
    flags: "-s -u -q -p",
    operands: "^(null|dot|ext|fail)glob$|^globstar$",
  },
  "umask ulimit": { reads: true, operandsMax: 0 },
  alias: { reads: true, operandsMax: 0, implies: { "[=\ufdd0\ufdd1]": "--define" }, hides: "--define" },
  hash: { hides: "-p" },
  enable: { hides: "-f -n" },
  "compgen complete": { hides: "-C -F -W" },
  "source . fc": { runs: "shell", dialect: "other" },
  eval: { reads: true, runs: "script", dialect: "bash" },
  trap: { reads: true, runs: "handler", flags: "-l -p" },
  command: { reads: true, runs: "command", flags: "-p", readsWith: "-v -V" },
  builtin: { reads: true, runs: "command" },
  exec: { reads: true, runs: "command", flags: "-c -l", valued: "-a", writes: "-a" },
};
