import { execFileSync } from "node:child_process";

const BUILD = `set -euo pipefail
image=$1; shift
root=$(mktemp -d); trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir -p "$root"/{usr/bin,tmp}; ln -s usr/bin "$root/bin"
for name; do cp "$(type -P "$name")" "$root/usr/bin/$name"; done
ldd "$root"/usr/bin/* | grep -oP '\\s\\K/\\S+' | sort -u | xargs cp --parents --dereference -t "$root"
tar -C "$root" -c . | docker import - "$image"`;

/** Makes an image of this machine's own programs, so that nothing has to be pulled. */
export function buildImage(image: string, programs: string[]): void {
  execFileSync("bash", ["-c", BUILD, "build", image, ...programs]);
}
