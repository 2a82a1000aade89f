import { agent } from "watchbill";

type State = { file: string; limit?: string };

export default agent<State>({
  id: "raise-limit",
  version: "1",
  tools: ["read", "edit"],
  maxTurns: 3,
  init: (input) => ({ file: input.file ?? "deploy.yaml" }),
  async step(state, ctx) {
    const manifest = await ctx.files.read(state.file);
    if (!state.limit) {
      const note = `Answer with a new memory limit, such as 512Mi, for:\n${manifest}`;
      const { response } = await ctx.turn({ tools: [], note });
      return { state: { ...state, limit: /\d+[MG]i/.exec(response.content)?.[0] }, done: false };
    }
    // This waits for approval, however long that takes, and happens once.
    const edit = await ctx.tools.call("edit", {
      path: state.file,
      oldText: /memory: \S+/.exec(manifest)?.[0],
      newText: `memory: ${state.limit}`,
    });
    if (edit.isError) throw new Error(edit.text);
    await ctx.commit({ limit: state.limit, edit: edit.state });
    return { state, done: true };
  },
  output: (state) => state,
});
