import type { Program, Table } from "./program.ts";

const READS: Program = { reads: true };
const SHOWS: Program = { reads: true, commands: { "show list ls get": READS } };

export const SYSTEM: Table = {
  "ps pgrep pidof pstree top free uptime vmstat iostat mpstat lsof netstat nproc getconf getent": READS,
  "id whoami groups who w last users logname tty uname arch printenv locale cal": READS,
  "lsblk lscpu lsmem lsmod lspci lsusb lsns findmnt lsb_release dig nslookup host": READS,
  "reboot halt poweroff init telinit": {},
  shutdown: { spellings: ["-r --reboot", "-P -h --poweroff", "-H --halt"] },
  "kill pkill killall": { options: "words", spellings: ["-9 -KILL -SIGKILL"] },
  "curl wget": { downloads: true },
  date: {
    reads: true,
    valued: "-d --date -r --reference -f --file",
    attached: "-I",
    writes: "-s --set",
    operands: "^\\+",
  },
  hostname: { reads: true, operandsMax: 0, writes: "-F --file -b --boot" },
  mount: { reads: true, closed: true, operandsMax: 0, valued: "-t", flags: "-l" },
  ss: { reads: true, writes: "-K --kill -D --diag" },
  sysctl: { reads: true, closed: true, flags: "-a --all -n -N -e", operands: "^[\\w./-]+$" },
  crontab: { closed: true, readsWith: "-l", valued: "-u" },
  dmesg: {
    reads: true,
    valued: "-l --level -f --facility --since --until",
    writes: "-c --read-clear -C --clear -D --console-off -E --console-on -n --console-level",
  },
  ip: {
    options: "words",
    flags: "-4 -6 -s -d -o -j -p -c -br -brief -json",
    commands: { "a addr address l link r route n neigh rule": SHOWS },
  },
  journalctl: {
    reads: true,
    valued: "-u --unit -S --since -U --until -p --priority -o --output -g --grep -t --identifier --cursor",
    writes: `--rotate --flush --sync --vacuum-size --vacuum-time --vacuum-files --setup-keys --update-catalog
      --relinquish-var --smart-relinquish-var --cursor-file`,
  },
  systemctl: {
    reads: true,
    sharesOptions: true,
    valued: "-t --type --state -p --property -H --host -M --machine -n --lines -o --output -s --signal",
    flags: `--user --system -a --all -l --full -q --quiet -f --force -i --failed --now --no-pager --no-legend
      --no-block --plain --value`,
    commands: {
      "status show cat is-active is-enabled is-failed is-system-running get-default show-environment": READS,
      "list-units list-unit-files list-timers list-sockets list-jobs list-dependencies": READS,
    },
  },
  "timedatectl hostnamectl": { reads: true, commands: { "status show": READS } },
};
