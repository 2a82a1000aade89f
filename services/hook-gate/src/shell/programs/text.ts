import type { Table } from "./program.ts";

export const TEXT_TOOLS: Table = {
  "cat tac head tail wc nl cut tr paste join comm column fold fmt rev expand unexpand pr tsort": {
    reads: true,
  },
  "grep egrep fgrep diff cmp od hexdump strings base64 base32 jq more": { reads: true },
  "seq expr numfmt factor bc yes sleep envsubst": { reads: true },
  rg: {
    reads: true,
    valued: "-e --regexp -g --glob -t --type -T -A -B -C -m -f -r",
    hides: "--pre --hostname-bin",
  },
  sort: {
    reads: true,
    spellings: ["-o --output"],
    valued: "-k --key -t --field-separator -S -T -o",
    writes: "-o",
    hides: "--compress-program",
  },
  shuf: { reads: true, valued: "-n -i", writes: "-o --output" },
  iconv: { reads: true, valued: "-f -t", writes: "-o --output" },
  // The second operand of these is where they write.
  uniq: { reads: true, valued: "-f -s -w", operandsMax: 1 },
  xxd: { reads: true, options: "words", valued: "-l -s -c -g -o", operandsMax: 1 },
  less: { reads: true, closed: true, flags: "-N -S -R -F -X -i -n -r", operands: "^[^+\ufdd0]" },
  yq: { reads: true, writes: "-i --inplace --in-place -s --split-exp --split-exp-file", valued: "-o -p -I" },
  sed: {
    reads: true,
    language: "sed",
    closed: true,
    spellings: [
      "-e --expression",
      "-f --file",
      "-i --in-place",
      "-n --quiet --silent",
      "-E -r --regexp-extended",
    ],
    valued: "-e -f -l",
    attached: "-i",
    flags: "-s -u -z --posix --debug --sandbox --separate --unbuffered --null-data",
    writes: "-i",
    hides: "-f",
  },
  "awk gawk mawk nawk": {
    reads: true,
    language: "awk",
    closed: true,
    options: "first",
    spellings: ["-e --source", "-F --field-separator", "-v --assign"],
    valued: "-e -F -v -f",
    hides: "-f --file -E --exec -i --include -l --load -W",
  },
};
