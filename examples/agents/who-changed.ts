import type { BuiltPrompt, Context, Input, Outcome, Reply } from "watchbill";
import { AgentBuilder, InitialPromptBuilder, LLMOutputHandler } from "watchbill";

export class WithBlame extends InitialPromptBuilder {
  override async build(ctx: Context, input: Input): Promise<BuiltPrompt> {
    const { messages } = await super.build(ctx, input);
    // `ctx.git.blame` would refuse a result that was cut, and for a prompt its two ends will do.
    const { text: blame } = await ctx.tools.call("git_blame", { path: input.file ?? "README.md" });
    return { messages: [...messages, { role: "user", content: `git blame says:\n${blame}` }] };
  }
}

export class NamesACommit extends LLMOutputHandler {
  override async handle(ctx: Context, reply: Reply): Promise<Outcome> {
    const outcome = await super.handle(ctx, reply);
    if (outcome.type !== "done" || /\b[0-9a-f]{7,40}\b/.test(reply.content)) return outcome;
    return { type: "retry", reason: "the answer names no commit" };
  }
}

export default new AgentBuilder({
  name: "who-changed",
  tools: ["git_blame", "git_show"],
  initialPrompt: new WithBlame({ system: "Find the commit that explains what the user sees." }),
  llmOutputHandler: new NamesACommit(),
  processors: [{ beforeOutput: (ctx, output) => `${ctx.input.file}: ${output}` }],
});
