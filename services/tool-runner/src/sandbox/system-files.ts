import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { contains, realPath } from "../workspace/paths.ts";
import { type Mount, masks } from "./mounts.ts";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** What programs need to start, to name users and to tell the time. The rest of /etc may hold secrets. */
const ETC = ["alternatives", "ld.so.cache", "passwd", "group", "localtime"];
const NETWORK = [
  ["resolv.conf", "hosts", "nsswitch.conf", "services"],
  [
    "ssl/certs",
    "ssl/cert.pem",
    "ca-certificates/extracted",
    "pki/tls/certs",
    "pki/tls/cert.pem",
    "pki/ca-trust/extracted",
  ],
].flat();

/** What a bubblewrap sandbox gets of the host's system. */
export function systemFiles(
  hidden: string[],
  network = false,
): { links: { path: string; to: string }[]; mounts: Mount[] } {
  const java = readdirSync("/etc")
    .filter((name) => name.startsWith("java-"))
    .map((name) => `${name}/security`);
  const etc = [...ETC, ...java, ...(network ? NETWORK : [])].map((name) => `/etc/${name}`);
  // A link is much cheaper than a mount.
  const links = SYSTEM.filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  const mounts = [...SYSTEM, ...etc].flatMap((target) => {
    if (links.includes(target) || !existsSync(target)) return [];
    const source = realPath(target);
    if (hidden.some((folder) => contains(folder, source))) return [];
    return [{ source, target }, ...masks(hidden, source, target)];
  });
  return { links: links.map((path) => ({ path, to: readlinkSync(path) })), mounts };
}
