import { readFileSync } from "node:fs";
import { release } from "node:os";
import { isAtLeast } from "@watchbill/protocol";

const OBSTACLES: [file: string, found: RegExp, remedy: string][] = [
  ["sys/user/max_user_namespaces", /^0$/m, "They are off: run `sysctl user.max_user_namespaces=15000`."],
  [
    "sys/kernel/unprivileged_userns_clone",
    /^0$/m,
    "They are for root only: run `sysctl kernel.unprivileged_userns_clone=1`.",
  ],
  [
    "sys/kernel/apparmor_restrict_unprivileged_userns",
    /^1$/m,
    "AppArmor restricts them: give bwrap a profile with the rule `userns,` in /etc/apparmor.d.",
  ],
  [
    "self/status",
    /^Seccomp:\s+2$/m,
    "A seccomp filter is on, as in most containers: use a profile that allows them, and an unmasked /proc.",
  ],
];

function readProc(file: string): string {
  try {
    return readFileSync(`/proc/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** Names what stands in bubblewrap's way on this machine. */
export function namespaceRemedy(read = readProc): string {
  const found = OBSTACLES.filter(([file, pattern]) => pattern.test(read(file))).map(([, , remedy]) => remedy);
  return [
    "Bubblewrap needs user namespaces.",
    ...found,
    "Watchbill's user must also reach the workspace.",
  ].join(" ");
}

/** Before Linux 5.14, a limit on processes would count all of the user's, inside the sandbox or not. */
export function countsProcessesApart(): boolean {
  return isAtLeast(release(), "5.14");
}
