import { readFile, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { create } from "@bufbuild/protobuf";
import { type Bundle, type BundleFile, BundleFileSchema, BundleSchema } from "@watchbill/protocol";
import { listFolder, realPathIn } from "./source/files.ts";
import { Refusal } from "./source/problem.ts";

const BYTES_MAX = 4 * 1024 * 1024;
const ENTRIES_MAX = 2000;

interface Haul {
  files: BundleFile[];
  bytes: number;
  entries: number;
}

/** Gathers one space's supporting files. */
export class Bundler {
  readonly #root: string;
  readonly #support: string;
  #haul: Haul = { files: [], bytes: 0, entries: 0 };

  /** `root` is the real path of the folder of spaces. */
  constructor(root: string, support: string) {
    this.#root = root;
    this.#support = support;
  }

  /** Takes a file or a folder whole, or throws and takes none of it. */
  async add(entry: string): Promise<void> {
    const haul = { ...this.#haul, files: [...this.#haul.files] };
    await this.#gather(entry, haul);
    this.#haul = haul;
  }

  finish(): Bundle | undefined {
    const files = this.#haul.files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    return files.length > 0 ? create(BundleSchema, { files }) : undefined;
  }

  async #gather(entry: string, haul: Haul): Promise<void> {
    const path = relative(this.#support, entry);
    const real = realPathIn(this.#root, entry);
    const found = await stat(real);
    haul.entries += 1;
    haul.bytes += found.isFile() ? found.size + path.length : 0;
    if (haul.entries > ENTRIES_MAX || haul.bytes > BYTES_MAX)
      throw new Refusal(
        1,
        `${path} takes the space's skills and scripts past ${ENTRIES_MAX} files or ${BYTES_MAX} bytes. Remove some, or split the space.`,
      );
    if (found.isDirectory()) {
      for (const inner of await listFolder(real))
        await this.#gather(join(entry, relative(real, inner)), haul);
      return;
    }
    if (!found.isFile()) throw new Refusal(1, `${path} is not a regular file. Remove it.`);
    const content = await readFile(real);
    // Archives and ConfigMaps lose the mode, so a "#!" line counts too.
    const executable = (found.mode & 0o100) !== 0 || content.toString("latin1", 0, 2) === "#!";
    haul.files.push(create(BundleFileSchema, { path, content, executable }));
  }
}
