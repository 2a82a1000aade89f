// The agent loop as a Restate workflow. It prints its URL when it is ready.
import { createServer } from "node:http2";
import { createEndpointHandler, object, RestatePromise, workflow } from "@restatedev/restate-sdk";
import { askModel, read } from "./steps.js";

// The SDK calls this, and Node has it only from version 22.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};

function perform(context, call) {
  const { path, task } = JSON.parse(call.function.arguments);
  return call.function.name === "read"
    ? context.run("read", () => read(path))
    : context.workflowClient(agent, `${context.key}-${call.id}`).run(task);
}

async function run(context, prompt) {
  const messages = [{ role: "user", content: prompt }];
  for (;;) {
    const reply = await context.run("model", () => askModel(messages));
    if (!reply.tool_calls) return reply.content;
    const pending = reply.tool_calls.map((call) => perform(context, call));
    // A lone call is spared the cost of the combinator.
    const results = pending.length === 1 ? [await pending[0]] : await RestatePromise.all(pending);
    messages.push(
      reply,
      ...reply.tool_calls.map(({ id }, at) => ({ role: "tool", tool_call_id: id, content: results[at] })),
    );
  }
}

const agent = workflow({ name: "agent", handlers: { run } });
const readiness = object({ name: "readiness", handlers: { check: async () => true } });

const server = createServer(createEndpointHandler({ services: [agent, readiness] }));
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
