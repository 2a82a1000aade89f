import { loadSettings, randomHex } from "@watchbill/platform";
import {
  Fault,
  isFault,
  MODES,
  type ModeName,
  messageOf,
  modeName,
  RunSchema,
  refusedRun,
} from "@watchbill/protocol";
import { Connection } from "../connection.ts";
import { DataFolder } from "../data-folder.ts";
import { checkFit } from "../embedded/join.ts";
import { conclude, follow } from "../follow.ts";
import { readSpaces } from "../local-spaces.ts";
import { checkSetup, defaultSpaces, type Setup } from "../setup.ts";
import { note, printJson } from "../terminal/output.ts";
import { isError, problemLine } from "../terminal/problems.ts";
import { personAtTerminal } from "../terminal/question.ts";
import { type Invocation, remoteGateway, using } from "./invocation.ts";

/** The instance's mode is a ceiling for every run in the folder, so `run` may raise it but never lowers it. */
function ceiling({ env, mode }: Invocation): ModeName {
  const deployment = loadSettings(env).mode;
  return mode && MODES[mode] < deployment ? mode : modeName(deployment);
}

/** Gives the mode to dispatch in, once it is sure that the gateway serves what was asked for. */
async function agree(connection: Connection, asked: Setup, own: () => Setup): Promise<ModeName | undefined> {
  const advert = await connection.advert();
  if (!advert) {
    if (!(asked.spaces || asked.workspace || asked.model || asked.baseUrl)) return asked.mode;
    const options = "--spaces, --workspace, --model and --base-url";
    throw new Fault(
      "INVALID_SETTINGS",
      `${options} cannot reach a remote gateway. Drop them, or unset WATCHBILL_URL.`,
    );
  }
  const wanted = advert.purpose === "up" ? asked : { ...own(), mode: asked.mode ?? own().mode };
  checkFit(advert, wanted);
  // Always spelled out, so that the request is the same whether or not it joined an instance.
  return wanted.mode ?? advert.setup.mode;
}

/** An instance that was joined may hold earlier versions of invalid files, and says so only in its own log. */
async function warnOfStaleAgents(connection: Connection, { env }: Invocation): Promise<void> {
  const advert = await connection.advert();
  if (!advert?.setup.spaces || advert.pid === process.pid) return;
  const errors = await readSpaces(advert.setup.spaces, env, advert.setup).then(
    ({ problems }) => problems.filter(isError).map(problemLine),
    (error: unknown) => [messageOf(error)],
  );
  if (errors.length > 0)
    note(`${errors.join("\n")}\nProcess ${advert.pid} goes on with the last good versions that it has.`);
}

export async function run(
  agentID: string,
  prompt: string,
  invocation: Invocation & { id?: string; followUp?: string },
): Promise<number> {
  const { env, json, followUp, id = `run-${randomHex(16)}` } = invocation;
  const asked = checkSetup(invocation);
  const own = (): Setup => ({
    ...asked,
    spaces: asked.spaces ?? defaultSpaces(invocation.packageRoot),
    mode: ceiling(invocation),
  });
  const connection =
    remoteGateway(invocation) ??
    Connection.embedded({ data: new DataFolder(invocation.data, env), setup: own(), env, purpose: "run" });

  return using(connection, async () => {
    const mode = await agree(connection, asked, own);
    await warnOfStaleAgents(connection, invocation);
    try {
      await connection.ask((client) =>
        client.dispatch({ id, agentID, mode, followUp, messages: [{ role: "user", content: prompt }] }),
      );
    } catch (error) {
      if (json && isFault(error, "AGENT_NOT_FOUND", "INVALID_REQUEST", "CONFLICT")) {
        printJson(RunSchema, refusedRun({ id, agentId: agentID }, error));
      }
      throw error;
    }
    return conclude(await follow(connection, id, { decider: personAtTerminal(), ours: true }), json);
  });
}
