import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PodWorkspace } from "./pod/workspace.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { READING } from "./tools/git/git.ts";
import { MOUNT } from "./workspace/paths.ts";

const PATCH_BYTES_MAX = 256 * 1024;
const BYTES_MAX = 16 * 1024 * 1024;
const NAMED_MAX = 20;
const UNREAD =
  "# No patch: Git could not read the workspace in a sandbox. The changes are in the workspace.\n";

/** The repository is only read, and only in the sandbox. */
const START = `exec 2>/dev/null\n${READING}\noverride core.checkStat minimal\nset -e`;

const LIST = `${START}
base=\${BASE:-$(git rev-parse --verify -q HEAD || git hash-object -t tree /dev/null)}
printf '%s\\0' "$base"
git diff --name-only --no-renames --ignore-submodules=all -z "$base" --
git ls-files --others --exclude-standard -z`;

const DIFF = `${START}
mkdir /tmp/objects
export GIT_INDEX_FILE=/tmp/index GIT_OBJECT_DIRECTORY=/tmp/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=/workspace/.git/objects
git read-tree "$BASE"
printf %s "$PATHS" | git update-index --add --remove --replace --stdin
git diff-index --cached --patch --no-ext-diff --no-textconv "$BASE" --`;

interface Reach {
  workspace: string;
  signal: AbortSignal;
}

interface Place extends Reach {
  /** A file of the tree's own, for what was there when it began. */
  record: string;
}

/** A commit, and the size and time of each file that differs from it. It holds no content, which could be a secret. */
interface Snapshot {
  base: string;
  changed: [path: string, size: number, changedMs: number][];
}

/** Gives nothing if the script fails, or says too much. */
async function git(
  sandbox: Sandbox,
  { workspace, signal }: Reach,
  script: string,
  variables: Record<string, string>,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  const onOutput = (chunk: Buffer): void => {
    size += chunk.length;
    if (size <= BYTES_MAX) chunks.push(chunk);
  };
  const job = { script, variables, workspace, writable: false, cwd: ".", onOutput, signal };
  const ending = await sandbox.run(job).catch(() => undefined);
  return ending?.exitCode === 0 && size <= BYTES_MAX ? Buffer.concat(chunks) : undefined;
}

function stampOf(workspace: string, path: string): Snapshot["changed"][number] {
  try {
    const { size, ctimeMs } = lstatSync(join(workspace, path));
    return [path, size, ctimeMs];
  } catch {
    return [path, 0, 0];
  }
}

async function differing(
  sandbox: Sandbox,
  place: Reach,
  from: string,
): Promise<{ base?: string; paths: string[] }> {
  const [base, ...paths] = (await git(sandbox, place, LIST, { BASE: from }))?.toString().split("\0") ?? [];
  return { base, paths: [...new Set(paths)].filter(Boolean) };
}

async function snapshot(sandbox: Sandbox, place: Place, from = ""): Promise<Snapshot | undefined> {
  const { base, paths } = await differing(sandbox, place, from);
  return base ? { base, changed: paths.map((path) => stampOf(place.workspace, path)) } : undefined;
}

/** Notes what a Git workspace is like before its tree first changes it. */
export async function noteBase(sandbox: Sandbox, place: Place): Promise<void> {
  if (existsSync(place.record) || !existsSync(join(place.workspace, ".git"))) return;
  const found = await snapshot(sandbox, place);
  place.signal.throwIfAborted();
  mkdirSync(dirname(place.record), { recursive: true });
  // If another call was quicker, its snapshot is the earlier one.
  if (!existsSync(place.record)) writeFileSync(place.record, JSON.stringify(found ?? null));
}

/** Why a file's diff cannot travel in a result. Masking it instead would put the mask into the code. */
function objection(diff: Buffer, redact: (text: string) => string): string | undefined {
  const text = diff.toString();
  if (!isUtf8(diff) || /^Binary files .* differ$/m.test(text)) return "it is not UTF-8 text";
  return redact(text) === text ? undefined : "it seems to hold a secret";
}

/** The files that have changed since `noteBase`, as a patch against the commit of that time. Comments say what it lacks. */
export async function readPatch(
  sandbox: Sandbox,
  place: Place,
  redact: (text: string) => string,
): Promise<string> {
  if (!existsSync(place.record)) return "";
  const before: Snapshot | null = JSON.parse(readFileSync(place.record, "utf8"));
  const now = before && (await snapshot(sandbox, place, before.base));
  if (!before || !now) return UNREAD;
  const untouched = new Set(before.changed.map(String));
  const changed = now.changed.filter((stamp) => !untouched.has(String(stamp)));
  return patchOf(sandbox, place, { base: before.base, changed }, redact);
}

/** A pod's workspace began as a fresh clone, so all that differs from that commit is the tree's work. */
export async function readPodPatch(
  pod: PodWorkspace,
  signal: AbortSignal,
  redact: (text: string) => string,
): Promise<string> {
  const place = { workspace: MOUNT, signal };
  const { base, paths } = await differing(pod.sandbox, place, pod.base);
  if (!base) return UNREAD;
  const sizes = paths.length > 0 ? await pod.sizes(paths, signal) : [];
  return patchOf(
    pod.sandbox,
    place,
    { base, changed: paths.map((path, at) => [path, sizes[at] ?? 0, 0]) },
    redact,
  );
}

async function patchOf(
  sandbox: Sandbox,
  place: Reach,
  { base, changed }: Snapshot,
  redact: (text: string) => string,
): Promise<string> {
  const [paths, notes, kept]: [string[], string[], string[]] = [[], [], []];
  for (const [path, size] of changed) {
    if (path.endsWith("/")) notes.push(`${JSON.stringify(path)}: it is another repository`);
    else if (size > BYTES_MAX || /^"|[\n\r\uFFFD]/.test(path))
      notes.push(`${JSON.stringify(path)}: it is too large, or oddly named`);
    else paths.push(path);
  }
  const whole =
    paths.length > 0 ? await git(sandbox, place, DIFF, { BASE: base, PATHS: paths.join("\n") }) : Buffer.of();
  if (!whole || whole.length > PATCH_BYTES_MAX)
    return `# No patch: that of ${paths.length} files is over ${PATCH_BYTES_MAX} bytes, or Git could not make it. The changes are in the workspace.\n`;

  for (const part of whole.toString("latin1").split(/(?<=\n)(?=diff --git )/)) {
    const diff = Buffer.from(part, "latin1");
    const why = objection(diff, redact);
    if (why) notes.push(`${/ ("?b\/.*)/.exec(part)?.[1]?.replace("b/", "")}: ${why}`);
    else kept.push(diff.toString());
  }
  const named =
    notes.length > NAMED_MAX ? [...notes.slice(0, NAMED_MAX), `${notes.length - NAMED_MAX} more`] : notes;
  return redact(named.map((note) => `# Left out ${note}\n`).join("")) + kept.join("");
}
