import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A folder that goes when the test ends. */
export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "watchbill-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

/** The lines of a ledger in which tools count their effects. */
export function linesOf(...path) {
  return existsSync(join(...path))
    ? readFileSync(join(...path), "utf8")
        .split("\n")
        .filter(Boolean)
    : [];
}

/** The files of the space "ops". Each agent and tool is given by its front matter. */
export function space({ agents, tools = {}, more = {} }) {
  const file =
    (folder) =>
    ([id, fields]) => [
      `ops/${folder}/${id}.md`,
      `---\n${JSON.stringify({ id, ...fields }, null, 2)}\n---\nDo the task.\n`,
    ];
  return Object.fromEntries([
    ...Object.entries(more).map(([path, content]) => [`ops/${path}`, content]),
    ...Object.entries(agents).map(([id, fields]) => file("agent")([id, { name: id, ...fields }])),
    ...Object.entries(tools).map(([id, fields]) => file("agent/tools")([id, { description: id, ...fields }])),
  ]);
}
