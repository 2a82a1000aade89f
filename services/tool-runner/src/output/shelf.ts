import { createHash, randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import type { OpenFile } from "../workspace/hold.ts";

const MIB = 1024 * 1024;
export const LIMITS = { startBytes: 64 * MIB, endBytes: MIB, treeBytes: 256 * MIB, treeFiles: 200 };
export type Limits = typeof LIMITS;

const ID_LENGTH = 16;
const ID = new RegExp(`^[0-9a-f]{${ID_LENGTH}}$`);

export interface Draft {
  append(text: string): void;
  /** Gives its id. */
  keep(): string;
}

/** The stored outputs of one tree. */
export class Shelf {
  readonly limits: Limits;
  readonly #folder: string;

  constructor(folder: string, limits: Limits) {
    this.#folder = folder;
    this.limits = limits;
  }

  /** No descriptor stays open, so a call that throws leaves only a file that will be pushed out. */
  draft(): Draft {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const path = join(this.#folder, `${randomUUID()}.part`);
    closeSync(openSync(path, "wx", 0o600));
    const hash = createHash("sha256");
    return {
      append: (text) => {
        const bytes = Buffer.from(text);
        this.#makeRoom(bytes.length, path);
        // One that was pushed out meanwhile must not start again in its middle.
        const fd = openSync(path, constants.O_WRONLY | constants.O_APPEND);
        try {
          appendFileSync(fd, bytes);
        } finally {
          closeSync(fd);
        }
        hash.update(bytes);
      },
      // Named by content, so that a repeated call has the same result and is seen to be a repeat.
      keep: () => {
        const id = hash.digest("hex").slice(0, ID_LENGTH);
        renameSync(path, join(this.#folder, id));
        return id;
      },
    };
  }

  open(id: string): OpenFile | undefined {
    const path = join(this.#folder, id);
    if (!ID.test(id) || !existsSync(path)) return undefined;
    const fd = openSync(path, "r");
    return { fd, size: fstatSync(fd).size };
  }

  /** The oldest go first. The folder also holds other records of the tree, which stay. */
  #makeRoom(bytes: number, own: string): void {
    const files = readdirSync(this.#folder)
      .filter((name) => ID.test(name) || name.endsWith(".part"))
      .flatMap((name) => {
        const path = join(this.#folder, name);
        const stats = statSync(path, { throwIfNoEntry: false });
        return stats ? [{ path, size: stats.size, usedMs: path === own ? Infinity : stats.mtimeMs }] : [];
      });
    let total = bytes;
    for (const [at, { path, size }] of files.sort((a, b) => b.usedMs - a.usedMs).entries()) {
      total += size;
      if (total > this.limits.treeBytes || at >= this.limits.treeFiles) rmSync(path, { force: true });
    }
  }
}
