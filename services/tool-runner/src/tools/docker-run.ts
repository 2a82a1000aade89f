import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { runShell } from "./shell.ts";
import { defineTool, type Tool } from "./tool.ts";

export function dockerRun(images: string[]): Tool {
  return defineTool({
    name: "docker_run",
    description:
      "Run a shell command in a new container, with the workspace at /workspace and no network. Gives its " +
      "output and errors. Only the workspace's files outlast the call.",
    effect: Effect.WORKSPACE,
    optIn: true,
    spawns: true,
    shellArgument: "command",
    input: z.strictObject({
      image: z.enum(images),
      command: z.string().min(1).describe("Run by bash, or by sh if the image has no bash."),
    }),
    run: ({ image, command }, context) =>
      runShell({ script: command, variables: {}, cwd: ".", image }, context),
  });
}
