export type { Message, ToolCall, ToolReport, TurnReport } from "@watchbill/protocol";
export {
  type AgentOptions,
  agent,
  type Behavior,
  type Step,
  type StepContext,
  type TurnOptions,
} from "./agent.ts";
export { AgentBuilder, type AgentBuilderOptions } from "./builder.ts";
export { type Context, type Input, ToolError } from "./context.ts";
export type { BuiltPrompt } from "./conversation.ts";
export { type Agent, final, type Limits, type Traits } from "./declaration.ts";
export { FollowupPromptBuilder, type FollowupPromptOptions } from "./followup-prompt.ts";
export { InitialPromptBuilder, type InitialPromptOptions } from "./initial-prompt.ts";
export { LLMOutputHandler, type Outcome, type OutputHandlerOptions, type Reply } from "./output-handler.ts";
export type { Processor } from "./processors.ts";
export { type React, type ReactState, react } from "./react.ts";
export { type TestWorld, testContext } from "./test-context.ts";
