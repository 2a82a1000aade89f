import { join, relative, resolve, sep } from "node:path";
import { create } from "@bufbuild/protobuf";
import { CODE, codeFolder, type ServiceContext } from "@watchbill/platform";
import {
  addresses,
  CurrentProblemsSchema,
  excerpt,
  isFault,
  SignedSchema,
  splitName,
} from "@watchbill/protocol";
import type { Problem } from "./spaces/index.ts";
import { findSpaces } from "./spaces/layout.ts";
import { isInside } from "./spaces/source/files.ts";

/** For each space, so that one in disorder hides nothing of another's. */
const PROBLEMS_MAX = 100;
const MESSAGE_BYTES_MAX = 1200;

interface Findings {
  folder: string;
  problems: Problem[];
  /** The file of each published "space/agent", relative to the folder. */
  sources: Map<string, string>;
}

/** Gives the space that a file belongs to, or "" for none. A space's settings may name it unlike its folder. */
async function spaceFinder(
  { folder, sources }: Findings,
  trusted?: string,
): Promise<(file: string) => string> {
  const agents = [...sources].map(([name, source]) => ({
    ...splitName(name),
    file: resolve(folder, source),
  }));
  const isCode = (file: string): boolean => Boolean(trusted && isInside(trusted, file));
  const homes = (await findSpaces(folder)).map(({ id, path }) => {
    const own = agents.find(({ file }) => isInside(resolve(path), file) && !isCode(file));
    const isAnothers = agents.some(({ space }) => space === id);
    return { path: resolve(path), space: own?.space ?? (isAnothers ? "" : id) };
  });
  return (file) => (isCode(file) ? CODE : (homes.find(({ path }) => isInside(path, file))?.space ?? ""));
}

function bounded(problems: Problem[]): Problem[] {
  const errorsFirst = problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const next = errorsFirst[PROBLEMS_MAX];
  if (!next) return errorsFirst;
  const message = `${problems.length - PROBLEMS_MAX} more problems are left out, starting here. \`watchbill validate\` lists them all.`;
  return [...errorsFirst.slice(0, PROBLEMS_MAX), { ...next, message }];
}

/** Keeps them beside the catalog and out of it, so that they make no version. */
export async function publishProblems(context: ServiceContext, findings: Findings): Promise<void> {
  const { store, keys, settings } = context;
  const { folder, problems } = findings;
  const before = await store.last(addresses.problems, SignedSchema);
  if (!before && problems.length === 0) return;

  const spaceOf = await spaceFinder(findings, codeFolder(settings));
  const bySpace = new Map<string, Problem[]>();
  for (const problem of problems) {
    const space = spaceOf(resolve(problem.file));
    const list = bySpace.get(space) ?? [];
    bySpace.set(space, list);
    list.push(problem);
  }
  const spaces = [...bySpace].map(([space, list]) => ({
    space,
    problems: bounded(list).map(({ file, message, ...rest }) => ({
      ...rest,
      file: relative(folder, file) || ".",
      message: excerpt(message.replaceAll(join(resolve(folder), sep), ""), MESSAGE_BYTES_MAX),
    })),
  }));
  const signed = keys.sign(CurrentProblemsSchema, create(CurrentProblemsSchema, { spaces }));
  if (before && !Buffer.compare(before.value.signature, signed.signature)) return;
  await store.push(addresses.problems, SignedSchema, signed).catch((error: unknown) => {
    // The catalog is in force, so this is no reason to stop.
    if (!isFault(error, "STORAGE_FULL")) throw error;
    context.log.warn({ err: error }, "the list of problems is out of date");
  });
}
