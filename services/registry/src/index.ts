import { isDeepStrictEqual } from "node:util";
import { codeFolder, every, type Running, type ServiceContext } from "@watchbill/platform";
import { describeAgents, discover, foundBefore, needsDiscovery } from "./discovery.ts";
import { withLastGood } from "./last-good.ts";
import { type Loaded, load } from "./load.ts";
import { publishProblems } from "./problems.ts";
import { publish } from "./publish.ts";
import type { LoadOptions, Problem } from "./spaces/index.ts";
import { watchFolder } from "./watch/index.ts";

export type { Loaded, LoadOptions, Problem };
export { load };

const DISCOVER_MS = 30_000;

export interface RegistryOptions extends LoadOptions {
  spaces: string;
  /** The real path of the folder that new trees work in, or "" to give each an empty one. */
  workspace: string;
  /** Publishes exactly what the files say now: no watching, and no earlier version of an invalid file. */
  once?: boolean;
  onProblem?(problem: Problem): void;
}

export async function startRegistry(context: ServiceContext, options: RegistryOptions): Promise<Running> {
  const { log } = context;
  const { spaces: folder, workspace, once } = options;
  const logProblem = ({ severity, message, ...where }: Problem): void =>
    log[severity === "error" ? "error" : "warn"](where, message);
  const discovers = needsDiscovery(context);
  const trusted = codeFolder(context.settings);
  let [found, described] = await Promise.all([
    discovers ? discover(context, await foundBefore(context)) : [],
    describeAgents(context),
  ]);
  const read = (): Promise<Loaded> =>
    load(folder, {
      ...options,
      code: trusted ? { folder: trusted, agents: described } : undefined,
      builtins: [...options.builtins, ...found.filter(({ resource }) => !resource)],
      offer: options.offer && {
        ...options.offer,
        code: context.settings.code,
        tools: [...options.offer.tools, ...found],
      },
    });
  let last: Loaded | undefined;

  async function apply(loaded: Loaded, always = false): Promise<void> {
    // A replica that still has old files must not undo a newer version because one of them was touched.
    if (!always && isDeepStrictEqual(loaded, last)) return;
    const reported = new Set(last?.problems.map((problem) => JSON.stringify(problem)));
    for (const problem of loaded.problems)
      if (!reported.has(JSON.stringify(problem))) (options.onProblem ?? logProblem)(problem);
    let draft = { ...loaded, workspace };
    const catalog = await publish(context, async (current) => {
      if (!once)
        draft = { ...draft, ...(await withLastGood(context, { folder, loaded, current, described })) };
      return draft;
    });
    await publishProblems(context, { ...draft, folder });
    last = loaded;
    log.info({ catalog, agents: loaded.agents.length }, "published");
  }

  if (once) {
    await apply(await read());
    return { stop: async () => {} };
  }
  const parts = [await watchFolder(folder, { log, read, apply })];
  async function rediscover(): Promise<void> {
    const before = [found, described];
    [found, described] = await Promise.all([discover(context, found), describeAgents(context, described)]);
    if (isDeepStrictEqual([found, described], before)) return;
    // Whether an earlier version stands in for an agent in code depends on more than what loads.
    await apply(await read(), !isDeepStrictEqual(described, before[1]));
  }
  if (discovers) parts.push(every(DISCOVER_MS, log, rediscover));
  return { stop: async () => void (await Promise.all(parts.map((part) => part.stop()))) };
}
