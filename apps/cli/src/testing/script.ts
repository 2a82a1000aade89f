import { type AgentDefinition, qualifiedName } from "@watchbill/protocol";
import type { Conversation, ScriptedReply } from "@watchbill/scripted-model";
import type { Reply } from "./format.ts";
import type { Miss, Place, Step } from "./scenario.ts";
import { isAgent } from "./select.ts";

export interface Line {
  /** An agent's id, or the name that a spawned one was given. */
  speaker: string;
  reply: Reply;
  at: Place;
}

/** Gives each agent its replies in order, and keeps count. */
export class Prompter {
  readonly spoken: Line[] = [];
  readonly #left: Line[];
  readonly #misses: Miss[] = [];
  readonly #agents: AgentDefinition[];
  readonly #at: Place;

  constructor({ replies, at }: Step, agents: AgentDefinition[]) {
    this.#agents = agents;
    this.#at = [...at, "replies"];
    this.#left = Object.entries(replies).flatMap(([speaker, list]) =>
      list.map((reply, index) => ({ speaker, reply, at: [...this.#at, speaker, index] })),
    );
  }

  reply({ system, userTexts }: Conversation): ScriptedReply {
    const [, space, name = ""] = [...system.matchAll(/^Space: (.*)\nAgent: (.*)$/gm)].at(-1) ?? [];
    const agents = this.#agents.filter((agent) => agent.name === name && agent.spaceName === space);
    const own = this.#left.filter(({ speaker }) =>
      agents.length === 0 ? speaker === name : agents.some((agent) => isAgent(speaker, qualifiedName(agent))),
    );
    // A fork has its parent's task as well as its own, so the latest counts.
    const task = userTexts.findLast((text) => own.some(({ reply }) => reply.for === text));
    const line = own.find(({ reply }) => reply.for === undefined || reply.for === task);
    if (!line) {
      const speaker = agents[0]?.id ?? name;
      const message = `The script has no reply left for ${speaker}. Add one under replies.${speaker}.`;
      this.#misses.push({ at: [...this.#at, speaker], message });
      return { fail: { status: 400, message } };
    }
    this.#left.splice(this.#left.indexOf(line), 1);
    this.spoken.push(line);
    const { text, calls, stop, fail } = line.reply;
    return fail ? { fail: { status: 400, message: fail } } : { text, calls, stop };
  }

  /** A `fail` may go unused: it stands for an end that a limit can also bring about. */
  misses(): Miss[] {
    const unused = this.#left.filter(({ reply }) => !reply.fail);
    const firsts = unused.filter((line) => line === unused.find(({ speaker }) => speaker === line.speaker));
    const describe = ({ speaker, at }: Line): Miss => ({
      at,
      message: `This reply of ${speaker} was never asked for. Remove it, or check the agent's name.`,
    });
    return [...this.#misses, ...firsts.map(describe)];
  }
}
