import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join, relative } from "node:path";
import { agentOf } from "@watchbill/journal";
import { loadSettings } from "@watchbill/platform";
import { type ExportRunResponse, Fault, messageOf } from "@watchbill/protocol";
import { type Loaded, load } from "@watchbill/registry";
import { loadOptions } from "../local-spaces.ts";
import { checkSetup, defaultSpaces } from "../setup.ts";
import { note, plain, print } from "../terminal/output.ts";
import { isError, showProblem } from "../terminal/problems.ts";
import { scenarioOf } from "../testing/record.ts";
import { describeResult, tally, writeJunit } from "../testing/report.ts";
import { findScenarios } from "../testing/scenario.ts";
import { type Result, runSuite } from "../testing/suite.ts";
import { readTree } from "../testing/tree.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";
import { askedToStop } from "./lifetime.ts";

interface TestOptions {
  filter?: string;
  junit?: string;
  fromRun?: string;
}

/** A run, after the runs that it follows up. */
function exportConversation(last: string, invocation: Invocation): Promise<ExportRunResponse[]> {
  return using(reconnect(invocation, "look"), async (connection) => {
    async function upTo(id: string): Promise<ExportRunResponse[]> {
      const exported = await connection.ask((client) => client.exportRun(id));
      const { earlier } = readTree(exported).root.started;
      return [...(earlier ? await upTo(earlier.id) : []), exported];
    }
    return upTo(last);
  });
}

/** Writes the scenario into the space of the run's agent, and gives its file. */
function record(
  { id, conversation, scenario }: { id: string; conversation: ExportRunResponse[]; scenario: string },
  spaces: string,
  { sources }: Loaded,
): string {
  const [agent = ""] = conversation.map((exported) => agentOf(readTree(exported).root.started));
  const source = sources.get(agent);
  if (!source)
    throw new Fault("INVALID_REQUEST", `${spaces} has no agent ${agent}. Name the folder that does.`);
  const [top = "", second = ""] = source.split("/");
  const file = join(spaces, /^agents?$/.test(second) ? top : "", "tests", `${id}.yaml`);
  if (existsSync(file)) {
    note(`${file} exists, and is run as it is. Remove it to record the run again.`);
    return file;
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, scenario, { flag: "wx" });
  note(`Made ${file}`);
  return file;
}

export async function test(
  folder: string | undefined,
  invocation: Invocation & TestOptions,
): Promise<number> {
  const { env, json, filter = "", junit, fromRun, packageRoot } = invocation;
  const {
    spaces: named,
    model,
    baseUrl,
  } = checkSetup({ ...invocation, spaces: folder ?? invocation.spaces });
  if (baseUrl && !model)
    throw new Fault("INVALID_SETTINGS", "--base-url needs --model, to say what is served there.");
  const conversation = fromRun ? await exportConversation(fromRun, invocation) : [];
  // First, since no other remedy helps a run that cannot become a scenario.
  const scenario = fromRun ? scenarioOf(conversation) : "";
  if (fromRun && !named && !existsSync("spaces"))
    throw new Fault(
      "INVALID_SETTINGS",
      "A scenario is kept in its agent's space. Copy the shipped spaces, and name your copy.",
    );
  const absolute = named ?? defaultSpaces(packageRoot);
  const spaces = relative(".", absolute).startsWith("..") ? absolute : relative(".", absolute) || ".";

  const loaded = await load(
    spaces,
    await loadOptions({ model, baseUrl }, loadSettings({ WATCHBILL_CONFIG: devNull }), {}),
  );
  const problems = loaded.problems.filter(isError);
  problems.forEach(showProblem);
  const recorded = fromRun && record({ id: fromRun, conversation, scenario }, spaces, loaded);
  const sources = findScenarios(spaces).filter(({ file, name }) =>
    recorded ? file === recorded : `${file}\n${name}`.toLowerCase().includes(filter.toLowerCase()),
  );

  const stopping = new AbortController();
  void askedToStop().then(() => stopping.abort());
  const results: Result[] = [];
  for await (const result of runSuite(sources, { spaces, model, baseUrl, env }, stopping.signal)) {
    results.push(result);
    if (!json) print(describeResult(result, { scripted: !model }));
  }
  const { passed, failed, skipped } = tally(results);
  if (json) print(plain(JSON.stringify({ passed, failed, skipped, problems, scenarios: results })));
  else if (results.length > 0) print(`\n${passed} passed, ${failed} failed, ${skipped} skipped.`);
  if (passed + failed === 0) {
    const which = filter ? ` with ${JSON.stringify(filter)} in its name or path` : "";
    note(`No scenario${which} was run. Scenarios are <space>/tests/*.yaml, under ${spaces}.`);
  }
  try {
    if (junit) writeJunit(junit, results);
  } catch (error) {
    throw new Fault(
      "INVALID_SETTINGS",
      `--junit cannot be written (${messageOf(error)}). Name another file.`,
    );
  }
  return passed > 0 && failed + problems.length === 0 && !stopping.signal.aborted ? 0 : 1;
}
