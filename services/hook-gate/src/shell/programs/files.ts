import type { Table } from "./program.ts";

const RECURSIVE = "-R --recursive";

export const FILES: Table = {
  "ls dir vdir stat du df readlink realpath basename dirname which whereis namei lsattr getfacl": {
    reads: true,
  },
  "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum zipinfo": { reads: true },
  "zcat bzcat xzcat zgrep zegrep zfgrep": { reads: true },
  "touch mkdir rmdir ln link unlink mktemp mkfifo truncate shred dd patch csplit": {},
  file: { reads: true, writes: "-C --compile" },
  tree: { reads: true, writes: "-o -R" },
  find: {
    reads: true,
    options: "words",
    valued: `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -type -xtype -size -perm
      -user -group -uid -gid -maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newer -newermt -printf`,
    writes: "-delete -fprint -fprint0 -fprintf -fls",
    embeds: "-exec -execdir -ok -okdir",
  },
  "fd fdfind": { reads: true, hides: "-x --exec -X --exec-batch", valued: "-e -t -d -E" },
  rm: { spellings: ["-r -R --recursive", "-f --force", "-d --dir", "-v --verbose"], flags: "-i -I" },
  "cp mv": { spellings: ["-r -R --recursive", "-f --force"] },
  chmod: {
    spellings: [
      RECURSIVE,
      "777 0777 00777 a+rwx a=rwx ugo+rwx ugo=rwx u=rwx,g=rwx,o=rwx",
      "666 0666 a+rw a=rw ugo+rw ugo=rw",
      "o+w a+w go+w ugo+w o+rw o+rwx go+rwx",
      "+s u+s g+s ug+s a+s 4755 2755 6755 4777",
    ],
  },
  "chown chgrp": { spellings: [RECURSIVE] },
  install: { hides: "--strip-program" },
  split: { scripts: "--filter" },
  tee: { reads: true, operands: "^/dev/(null|stdout|stderr)$" },
  rsync: {
    spellings: [
      "--delete --del --delete-before --delete-during --delete-delay --delete-after --delete-excluded",
    ],
    scripts: "-e --rsh --rsync-path",
  },
  tar: {
    options: "bare",
    closed: true,
    spellings: ["-t --list", "-f --file", "-v --verbose", "-z --gzip", "-j --bzip2", "-J --xz"],
    readsWith: "-t",
    valued: "-f -C --exclude",
    flags: "--zstd --wildcards",
    hides: "-I --use-compress-program --to-command --checkpoint-action -F --info-script --rsh-command",
  },
  "gzip gunzip bzip2 bunzip2 xz unxz zstd": {
    closed: true,
    spellings: ["-c --stdout", "-d --decompress", "-l --list", "-t --test"],
    readsWith: "-c -l -t",
    valued: "-S",
    flags: "-q -v -k -f",
  },
  unzip: { closed: true, options: "first", readsWith: "-l -p -t -v -Z", flags: "-q" },
};
