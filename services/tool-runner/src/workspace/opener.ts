import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type Held, hold, type OpenFile, requireFile } from "./hold.ts";
import type { Workspace } from "./workspace.ts";

const READ = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

/** Opens the files of a walk at less cost than `openFile`: by name, in a folder that is held and checked once. */
export class Opener {
  readonly #workspace: Workspace;
  #folder?: Held & { located: string };

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** The caller closes the file. */
  open(located: string): OpenFile {
    const [parent, name] = [dirname(located), basename(located)];
    if (this.#folder?.located !== parent) {
      this.release();
      this.#folder = { ...hold(this.#workspace, parent), located: parent };
    }
    this.#workspace.check(`${this.#folder.real}/${name}`, name);
    const fd = openSync(`${this.#folder.path}/${name}`, READ);
    const stats = fstatSync(fd);
    if (!stats.isFile()) closeSync(fd);
    requireFile(stats, name);
    return { fd, size: stats.size };
  }

  release(): void {
    this.#folder?.release();
    this.#folder = undefined;
  }
}
