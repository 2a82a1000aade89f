import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Sandbox } from "./sandbox/sandbox.ts";

const PATCH_BYTES_MAX = 256 * 1024;
const LIST_BYTES_MAX = 16 * 1024 * 1024;

/** Stages the whole workspace in a scratch index, so the repository is only read, and only in the sandbox. */
const STAGE = `
exec 2>/dev/null
set -e
git() { command git -c safe.directory='*' -c core.fsmonitor= -c core.hooksPath=/dev/null --literal-pathspecs "$@"; }
base=\${BASE:-$(git rev-parse --verify -q HEAD || git hash-object -t tree /dev/null)}
mkdir /tmp/objects
cp -p .git/index /tmp/index || true
export GIT_INDEX_FILE=/tmp/index GIT_OBJECT_DIRECTORY=/tmp/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=/workspace/.git/objects
git add --all --ignore-errors || true`;

const LIST = `${STAGE}\nprintf '%s\\0' "$base"; git diff-index --cached --no-renames -z "$base"`;
const DIFF = `${STAGE}\nmapfile -t paths <<<"$PATHS"; git diff-index --cached --patch --binary --no-ext-diff --no-textconv "$base" -- "\${paths[@]}"`;

interface Place {
  workspace: string;
  /** A file of the tree's own, for what was there when it began. */
  record: string;
  signal: AbortSignal;
}

/** A commit, and the hash of each file that differs from it. It holds no content, which could be a secret. */
interface Snapshot {
  base: string;
  changed: Record<string, string>;
}

async function git(
  sandbox: Sandbox,
  { workspace, signal }: Place,
  script: string,
  variables: Record<string, string>,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  const onOutput = (chunk: Buffer): void => {
    size += chunk.length;
    if (size <= LIST_BYTES_MAX) chunks.push(chunk);
  };
  const { exitCode } = await sandbox.run({
    script,
    variables,
    workspace,
    writable: false,
    cwd: ".",
    onOutput,
    signal,
  });
  return exitCode === 0 && size <= LIST_BYTES_MAX ? Buffer.concat(chunks) : undefined;
}

async function snapshot(sandbox: Sandbox, place: Place, from = ""): Promise<Snapshot | undefined> {
  const [base, ...fields] = (await git(sandbox, place, LIST, { BASE: from }))?.toString().split("\0") ?? [];
  const entries = fields.flatMap((state, at) => (at % 2 === 0 && state ? [[fields[at + 1], state]] : []));
  return base ? { base, changed: Object.fromEntries(entries) } : undefined;
}

/** Notes what a Git workspace is like before its tree first changes it. Where that cannot be done, there is no patch. */
export async function noteBase(sandbox: Sandbox, place: Place): Promise<void> {
  if (existsSync(place.record) || !existsSync(join(place.workspace, ".git"))) return;
  const found = await snapshot(sandbox, place).catch(() => undefined);
  mkdirSync(dirname(place.record), { recursive: true });
  // If another call was quicker, its snapshot is the earlier one.
  if (!existsSync(place.record)) writeFileSync(place.record, JSON.stringify(found ?? null));
}

/** The files that have changed since `noteBase`, as a patch against the commit of that time. */
export async function readPatch(sandbox: Sandbox, place: Place): Promise<string> {
  const before: Snapshot | null = existsSync(place.record)
    ? JSON.parse(readFileSync(place.record, "utf8"))
    : null;
  const now = before && (await snapshot(sandbox, place, before.base));
  if (!before || !now) return "";
  const paths = Object.keys(now.changed).filter((path) => now.changed[path] !== before.changed[path]);
  if (paths.length === 0) return "";
  const patch = await git(sandbox, place, DIFF, { BASE: before.base, PATHS: paths.join("\n") }).catch(
    () => undefined,
  );
  if (patch && patch.length <= PATCH_BYTES_MAX) return patch.toString();
  return `# The patch of ${paths.length} files is larger than ${PATCH_BYTES_MAX} bytes. Take it from the workspace.\n`;
}
