import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { Fault } from "@watchbill/protocol";
import { contains, MOUNT } from "./paths.ts";
import { refusal, reworded } from "./refusal.ts";

const LINKS_MAX = 40;
const OUTSIDE = `leads out of the workspace. Use a path inside ${MOUNT}.`;
const HIDDEN = "belongs to Watchbill itself, and no tool may use it.";

/** The part of the host's files that tools may use. */
export class Workspace {
  readonly root: string;
  /** Real paths, if a hook has left only those. */
  readonly only?: string[];
  readonly #hidden: string[];

  /** `only` is relative to the root. The other paths are real and absolute. */
  constructor(root: string, hidden: string[], only?: string[]) {
    this.root = root;
    this.only = only?.map((path) => join(root, path));
    this.#hidden = hidden.filter((path) => contains(root, path));
    if (this.hides(root)) {
      throw new Fault("INVALID_SETTINGS", "The workspace is Watchbill's own data folder. Choose another.");
    }
  }

  hides(real: string): boolean {
    return this.#hidden.some((path) => contains(path, real)) || this.#excludes(real);
  }

  /** The folders on the way to an allowed path can be passed through. */
  #excludes(real: string): boolean {
    return (
      real !== this.root && this.only?.some((path) => contains(path, real) || contains(real, path)) === false
    );
  }

  /** What a model calls a real path. */
  nameOf(real: string): string {
    // A walk asks for every file, and `relative` is slow.
    if (real.startsWith(`${this.root}/`)) return real.slice(this.root.length + 1) || ".";
    return relative(this.root, real) || ".";
  }

  /** Refuses a real path that tools may not use, under the name that was asked for. */
  check(real: string, name: string): void {
    if (!contains(this.root, real)) throw refusal(name, OUTSIDE);
    if (this.#excludes(real)) {
      throw refusal(
        name,
        `is outside what a sandbox hook allows: ${this.only?.map((path) => this.nameOf(path)).join(", ")}.`,
      );
    }
    if (this.hides(real)) throw refusal(name, HIDDEN);
  }

  /** Refuses a folder that can be passed through, but of which some part is not the tools' to change. */
  checkWhole(real: string, name: string): void {
    this.check(real, name);
    if (this.#hidden.some((path) => contains(real, path)))
      throw refusal(name, "holds files of Watchbill itself. Name the other paths in it one by one.");
    if (this.only?.some((path) => contains(path, real)) === false)
      throw refusal(name, "holds more than a sandbox hook allows. Name the allowed paths in it.");
  }

  /**
   * The real path that a name leads to, which need not exist. Links are followed here, not by the kernel, so
   * that one to /workspace/… means what it does in the sandbox and nothing outside is even looked at.
   * A command can outdate the answer at once: only `hold` makes it safe to use.
   */
  locate(name: string): string {
    const steps = this.#steps(name, name);
    let real = this.root;
    let links = 0;
    for (let step = steps.shift(); step !== undefined; step = steps.shift()) {
      real = join(real, step);
      this.check(real, name);
      const target = linkTarget(real, name);
      if (target === undefined) continue;
      if (++links > LINKS_MAX) throw refusal(name, "is a loop of links. Use the path of a real file.");
      real = isAbsolute(target) ? this.root : dirname(real);
      steps.unshift(...this.#steps(target, name));
    }
    return real;
  }

  #steps(path: string, name: string): string[] {
    if (!isAbsolute(path)) return path.split("/");
    const [prefix] = [MOUNT, this.root]
      .filter((folder) => contains(folder, path))
      .sort((a, b) => b.length - a.length);
    if (prefix === undefined) throw refusal(name, OUTSIDE);
    return path.slice(prefix.length).split("/");
  }
}

function linkTarget(real: string, name: string): string | undefined {
  try {
    return lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(real) : undefined;
  } catch (error) {
    throw reworded(error, name);
  }
}
