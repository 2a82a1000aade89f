import { join, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AgentNames, isFault, isFinal, messageOf, splitName } from "@watchbill/protocol";
import type { Approval, Question, Run } from "@watchbill/sdk";
import { checkRun, checkScript } from "./check.ts";
import type { Written } from "./format.ts";
import { shown } from "./match.ts";
import type { Rig } from "./rig.ts";
import { type Miss, stepsOf } from "./scenario.ts";
import { Prompter } from "./script.ts";
import { dispenser } from "./select.ts";
import { readTree } from "./tree.ts";
import { furnish } from "./workspace.ts";

export interface Played {
  misses: Miss[];
  runs: Run[];
}

interface Circumstances {
  /** The folder of the scenario's space. */
  space: string;
  scripted: boolean;
  stopping: AbortSignal;
}

/** The scenario's own space comes first. */
function resolveAgent({ files }: Rig, space: string, name: string): string {
  const own = [...files].find(
    ([agent, file]) => splitName(agent).id === name && file.startsWith(join(space, sep)),
  );
  return own?.[0] ?? new AgentNames([...files.keys()]).resolve(name);
}

async function approve({ approvers }: Rig, id: string, reason?: string): Promise<void> {
  for (const approver of approvers)
    if ((await approver.decide(id, "approve", reason)).status !== "pending") return;
}

/** Runs a scenario, and plays the people in it. */
export async function play(
  rig: Rig,
  written: Written,
  { space, scripted, stopping }: Circumstances,
): Promise<Played> {
  const { client } = rig;
  const { context, mode, timeoutSeconds = scripted ? 120 : 900 } = written;
  const deadlineMs = Date.now() + timeoutSeconds * 1000;
  const played: Played = { misses: [], runs: [] };
  // A real model may well do what the scenario did not foresee. It is told so, and the expectations decide.
  const unforeseen = (key: string, message: string): void => {
    if (scripted) played.misses.push({ at: [key], message: `${message} Add it under ${key}.` });
  };
  const [decisions, results] = [dispenser(written.approvals), dispenser(written.results ?? [])];
  const answers = [...written.answers];
  rig.playing.recording = (call) => {
    const found = results(call);
    if (!found) unforeseen("results", `No result is recorded for ${call.tool} ${shown(call.arguments)}.`);
    return found;
  };

  async function decide({ id, tool, lineage, arguments: values }: Approval): Promise<void> {
    const planned = decisions({ tool, agent: lineage.at(-1) ?? "", arguments: values });
    if (!planned)
      unforeseen("approvals", `${tool} ${shown(values)} asked for approval, and there is no decision.`);
    if (planned?.decision === "approve") return approve(rig, id, planned.reason);
    await client.decide(id, "deny", planned ? planned.reason : "Nobody is there to approve this.");
  }

  async function answer({ id, text }: Question): Promise<void> {
    if (answers.length === 0) unforeseen("answers", `The question ${shown(text)} has no answer.`);
    await client.answer(id, answers.shift() ?? "Nobody is there to answer.");
  }

  async function attend(dispatched: Run): Promise<Run> {
    const handled = new Set<string>();
    const once = async (key: string, act: () => Promise<unknown>): Promise<void> => {
      if (handled.has(key)) return;
      handled.add(key);
      // The run may have ended the wait by itself.
      await act().catch((error: unknown) => isFault(error, "CONFLICT") || Promise.reject(error));
    };
    let run = dispatched;
    for (; !isFinal(run.status); run = await client.run(run.id)) {
      for (const approval of run.approvals) await once(`approval ${approval.id}`, () => decide(approval));
      for (const question of run.questions) await once(`question ${question.id}`, () => answer(question));
      if (stopping.aborted || Date.now() > deadlineMs) {
        await once("cancel", () => {
          const message = stopping.aborted
            ? "It was interrupted."
            : `It took over ${timeoutSeconds} s. Raise timeoutSeconds.`;
          played.misses.push({ at: ["timeoutSeconds"], message });
          return client.cancel(dispatched.id);
        });
      }
      await sleep(scripted ? 10 : 200);
    }
    return run;
  }

  furnish(rig.workspace, written);
  let agentID = "";
  for (const step of stepsOf(written)) {
    try {
      agentID = step.agent ? resolveAgent(rig, space, step.agent) : agentID;
    } catch (error) {
      return {
        ...played,
        misses: [{ at: [...step.at, "agent"], message: messageOf(error).replace("agentID", "agent") }],
      };
    }
    const prompter = new Prompter(step, rig.agents);
    rig.playing.script = (conversation) => prompter.reply(conversation);
    const last = played.runs.at(-1);
    const messages = [...(last ? [] : written.history), { role: "user" as const, content: step.prompt }];
    const followUp = step.agent ? undefined : last?.id;
    const run = await attend(await client.dispatch({ agentID, messages, context, mode, followUp }));
    const tree = readTree(await client.exportRun(run.id));
    played.runs.push(run);
    played.misses.push(
      ...(scripted ? [...prompter.misses(), ...checkScript(prompter.spoken, tree)] : []),
      ...checkRun(step.expect, { run, tree, rig }).map((miss) => ({
        ...miss,
        at: [...step.at, "expect", ...miss.at],
      })),
    );
    if (played.misses.length > 0) break;
  }
  return played;
}
