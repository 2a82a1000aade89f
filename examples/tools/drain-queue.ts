import { tool } from "watchbill";

export const drainQueue = tool({
  name: "drain_queue",
  version: "1",
  description: "Drop the dead letters of one queue.",
  schema: {
    type: "object",
    properties: { queue: { type: "string", pattern: "^[a-z-]+$" } },
    required: ["queue"],
    additionalProperties: false,
  },
  maxEffect: "idempotent",
  needs: [{ binding: "broker", kind: "http", ops: ["broker_get", "broker_send"] }],
  run: ({ queue }, { resources }) =>
    resources.broker.broker_send({ method: "DELETE", path: `/dead/${queue}` }),
  async probe({ queue }, { resources }) {
    return (await resources.broker.broker_get({ path: `/dead/${queue}` })).endsWith("[]");
  },
});
