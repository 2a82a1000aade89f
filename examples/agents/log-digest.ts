import { AgentBuilder, FollowupPromptBuilder, InitialPromptBuilder, LLMOutputHandler } from "watchbill";

export default new AgentBuilder({
  name: "log-digest",
  description: "Says what went wrong in a log",
  tools: ["read", "grep"],
  initialPrompt: new InitialPromptBuilder({
    system: "Name the first error in the log, and what followed from it.",
    includeFileContent: true,
  }),
  llmOutputHandler: new LLMOutputHandler({ onFailure: "retry" }),
  followupPrompt: new FollowupPromptBuilder({ maxHistoryTurns: 4 }),
  limits: { maxIterations: 8 },
});
