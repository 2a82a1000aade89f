import { type Env, loadSettings, type Settings } from "@watchbill/platform";
import { MODES, Mode } from "@watchbill/protocol";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { oneLine, plain, print } from "../terminal/output.ts";
import { showProblem } from "../terminal/problems.ts";
import { type Rejudged, type Replay, replayTree } from "../testing/rejudge.ts";
import { loadToday } from "../testing/today.ts";
import type { Invocation } from "./invocation.ts";
import { look } from "./runs.ts";

/** Only a mode that the file sets narrows the run's own. The default would show every `--mode auto` run as changed. */
function settingsToday(env: Env): Settings {
  try {
    return loadSettings(env, Mode.AUTO);
  } catch {
    return loadSettings(env);
  }
}

function heading({ id, agent, tool, arguments: values }: Rejudged): string {
  return `${id}  ${agent}: ${tool} ${oneLine(JSON.stringify(values), 160)}`;
}

function describe({ calls, agents, asPinned }: Replay): string {
  const differing = calls.filter(({ differs }) => differs);
  const unsure = [...new Set(calls.flatMap(({ notRejudged }) => notRejudged))].map(
    (what) =>
      `\n  ${what}: ${calls.filter(({ notRejudged }) => notRejudged.includes(what)).length} of the calls`,
  );
  return [
    ...agents.map(({ agent, diff }) =>
      diff ? `${agent} has changed:\n${diff}` : `${agent} no longer exists.`,
    ),
    ...asPinned.map(
      (agent) => `${agent} is written in code, which is not loaded. It is judged as the run pinned it.`,
    ),
    ...differing.map(
      (call) =>
        `${heading(call)}\n  was ${call.before.verdict} (${call.before.rule}), now ${call.now.verdict} (${call.now.rule}). ${call.now.reason}`,
    ),
    `${differing.length} of ${calls.length} calls would get another verdict. Agents changed: ${agents.length}.`,
    `Command hooks, rate limits, freezes and preconditions are not judged again.${unsure.length > 0 ? " Here that leaves open:" : ""}${unsure.join("")}`,
  ].join("\n\n");
}

export async function replay(id: string, invocation: Invocation): Promise<number> {
  const { env } = invocation;
  const { spaces = defaultSpaces(invocation.packageRoot), mode, ...setup } = checkSetup(invocation);
  const settings = mode ? loadSettings(env, MODES[mode]) : settingsToday(env);
  const exported = await look(invocation, (client) => client.exportRun(id));
  const { agents, problems } = await loadToday(spaces, exported.agents, { setup, settings, env });
  problems.forEach(showProblem);

  const found = replayTree(exported, { settings, agents, mode: mode && MODES[mode] });
  print(plain(invocation.json ? JSON.stringify({ id, ...found }) : describe(found)));
  return 0;
}
