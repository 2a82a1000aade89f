import { agent, type ReactState, react, tool } from "watchbill";

const check = tool({
  name: "check",
  version: "1",
  description: "Run the project's checks.",
  schema: { type: "object", additionalProperties: false },
  maxEffect: "workspace",
  needs: [{ binding: "sandbox", kind: "sandbox", ops: ["exec"] }],
  run: (_, ctx) => ctx.resources.sandbox.exec({ cmd: "sh", args: ["check.sh"] }),
});

const loop = react({
  system: "Make the checks pass with a small change. Then call final with what you changed and ran.",
  tools: ["read", "edit", "check"],
  window: 40,
});

export default agent<ReactState>({
  id: "fixer",
  version: "1",
  tools: { read: true, edit: true, check, ...loop.tools },
  limits: { maxTurns: 30, maxRunMicroUsd: 2_000_000 },
  init: loop.init,
  async step(state, ctx) {
    const next = await loop.step(state, ctx);
    if (next.done) await ctx.commit({ summary: next.state.final });
    return next;
  },
  output: loop.output,
});
