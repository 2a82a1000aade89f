import { tool } from "watchbill";

export const sandboxExec = tool({
  name: "sandbox_exec",
  version: "1",
  description: "Run a program in the workspace.",
  schema: {
    type: "object",
    properties: { cmd: { type: "string" }, args: { type: "array", items: { type: "string" } } },
    required: ["cmd"],
    additionalProperties: false,
  },
  maxEffect: "workspace",
  needs: [{ binding: "box", kind: "sandbox", ops: ["exec"] }],
  run: (command: { cmd: string; args?: string[] }, { resources }) => resources.box.exec(command),
});
