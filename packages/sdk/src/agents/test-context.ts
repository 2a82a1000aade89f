import type { Message, ToolReport } from "@watchbill/protocol";
import { type Context, contextOf } from "./context.ts";
import type { JsonRecord } from "./json.ts";

export interface TestWorld {
  /** Gives the tool `read`, for these paths. */
  files?: Record<string, string>;
  /** Each tool's text, or a function that gives it or throws. Any other tool is denied. */
  tools?: Record<string, string | ((args: JsonRecord) => string | Promise<string>)>;
  system?: string;
  history?: Message[];
  input?: { text?: string } & JsonRecord;
}

/** A context for calling a builder or a processor as a plain function. `calls` lists what it asked for. */
export function testContext(world: TestWorld = {}): Context & { calls: ToolReport[] } {
  const { files, system = "", history = [], input: { text = "", ...context } = {} } = world;
  const tools = new Map(Object.entries(world.tools ?? {}));
  if (files)
    tools.set("read", ({ path }) => {
      const content = new Map(Object.entries(files)).get(String(path));
      if (content === undefined) throw new Error(`${path} does not exist.`);
      return content;
    });
  const calls: ToolReport[] = [];
  const view = {
    run: { id: "test", agent: "code/test", requester: "test", turns: 0, turnsLeft: 25 },
    input: { text, context },
    system,
    tools: [...tools.keys()].map((name) => ({ name, description: name })),
    history: () => history,
  };
  const ctx = contextOf(view, async (name, args) => {
    const report = { id: `call-${calls.length}`, name, arguments: args, text: "", isError: false };
    calls.push(report);
    try {
      const tool = tools.get(name);
      if (tool === undefined) throw new Error(`Denied: the test context has no tool ${name}.`);
      return Object.assign(report, { text: typeof tool === "string" ? tool : await tool(args) });
    } catch (error) {
      return Object.assign(report, {
        text: error instanceof Error ? error.message : String(error),
        isError: true,
      });
    }
  });
  return { ...ctx, calls };
}
