import type { Directive, View } from "@watchbill/protocol";
import { type Agent, declare, kebab, TRAITS, type Traits } from "./declaration.ts";
import { FollowupPromptBuilder } from "./followup-prompt.ts";
import { InitialPromptBuilder } from "./initial-prompt.ts";
import { type Check, checkOptions, must, object, text } from "./options.ts";
import { LLMOutputHandler } from "./output-handler.ts";
import { type Builders, directPhase } from "./phases.ts";
import { POINTS } from "./processors.ts";
import { replay } from "./replay.ts";

export interface AgentBuilderOptions extends Traits, Partial<Builders> {
  name: string;
  /** Default: the name, in kebab-case. */
  id?: string;
  /** Default: "1". */
  version?: string;
}

/** The name is spelled out because a bundler may change the class's. */
function instanceOf(type: new () => object, name: string): Check {
  return must(`an instance of ${name} or of a subclass`, (value) => value instanceof type);
}

const OPTIONS = {
  id: kebab,
  version: text,
  initialPrompt: instanceOf(InitialPromptBuilder, "InitialPromptBuilder"),
  llmOutputHandler: instanceOf(LLMOutputHandler, "LLMOutputHandler"),
  followupPrompt: instanceOf(FollowupPromptBuilder, "FollowupPromptBuilder"),
  processors: must("a list of objects", (value) => Array.isArray(value) && !value.some(object)),
  ...TRAITS,
};

/** An agent made of a builder for each phase. With the default ones, it does what a Markdown agent does. */
export class AgentBuilder implements Agent {
  readonly id: string;
  readonly version: string;
  readonly declaration: Agent["declaration"];
  readonly tools: Agent["tools"];
  readonly #builders: Builders;

  constructor(options: AgentBuilderOptions) {
    checkOptions("AgentBuilder", options, OPTIONS, ["name"]);
    const {
      id = options.name
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join("-"),
      version = "1",
      initialPrompt = new InitialPromptBuilder(),
      llmOutputHandler = new LLMOutputHandler(),
      followupPrompt = new FollowupPromptBuilder(),
      processors = [],
      ...traits
    } = options;
    if (!id) throw new TypeError(`AgentBuilder: the name "${options.name}" gives no id. Set id.`);
    // An instance of a class may have fields of its own.
    for (const processor of processors.filter(({ constructor: type }) => type === Object))
      checkOptions("AgentBuilder: a processor", processor, POINTS);
    if (llmOutputHandler.options.onText === "continue") traits.requireFinal = true;
    const { frontMatter, tools } = declare("AgentBuilder", id, traits);
    this.id = id;
    this.version = version;
    this.declaration = { frontMatter, prompt: initialPrompt.options.system ?? "" };
    this.tools = tools;
    this.#builders = { initialPrompt, llmOutputHandler, followupPrompt, processors };
  }

  advance(view: View): Promise<Directive> {
    return replay(view, (ctx) => directPhase(this.#builders, view, ctx));
  }
}
