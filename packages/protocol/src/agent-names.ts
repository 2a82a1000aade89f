import { Fault } from "./fault.ts";
import { splitName } from "./ids.ts";

const SHOWN_MAX = 20;

function listed(names: string[]): string {
  return names.slice(0, SHOWN_MAX).join(", ") + (names.length > SHOWN_MAX ? ", …" : "");
}

/** Finds the "space/agent" that a caller means by `agent` or `space/agent`. */
export class AgentNames {
  readonly #all: string[];
  readonly #meanings = new Map<string, string[]>();

  constructor(qualified: string[]) {
    this.#all = qualified;
    for (const name of qualified) {
      const { id } = splitName(name);
      this.#meanings.set(name, [name]).set(id, [...(this.#meanings.get(id) ?? []), name]);
    }
  }

  knows(name: string): boolean {
    return this.#meanings.has(name);
  }

  resolve(name: string): string {
    const meanings = this.#meanings.get(name) ?? [];
    const [found] = meanings;
    if (meanings.length > 1) {
      throw new Fault(
        "INVALID_REQUEST",
        `agentID: "${name}" is in more than one space. Use one of: ${listed(meanings)}.`,
      );
    }
    if (found) return found;
    const remedy = this.#all.length > 0 ? `The agents are: ${listed(this.#all)}.` : "No agent is published.";
    throw new Fault("AGENT_NOT_FOUND", `agentID: there is no agent ${JSON.stringify(name)}. ${remedy}`);
  }
}
