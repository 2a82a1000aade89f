import { execSync } from "node:child_process";
import { required } from "@watchbill/protocol";
import { Capture } from "../../output/capture.ts";
import { FILE_TOOLS } from "../../tools/index.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { MOUNT } from "../../workspace/paths.ts";
import { Workspace } from "../../workspace/workspace.ts";
import type { Answer, Ask } from "../messages.ts";
import type { Line } from "./line.ts";

/** Passes output on whole, since only the runner can mask it. */
class Relay extends Capture {
  readonly #line: Line;
  readonly #mark: string;

  constructor(line: Line, mark: string) {
    super();
    this.#line = line;
    this.#mark = mark;
  }

  override add(chunk: Buffer): void {
    super.add(chunk);
    if (chunk.length > 0) this.#line.send({ data: chunk.toString("base64") });
  }

  override get text(): string {
    return super.text && this.#mark;
  }
}

export function tool(
  { name, phase, input, mark, hidden, only }: Ask<"tool">,
  line: Line,
): Promise<Answer<"tool">> {
  const step = FILE_TOOLS.find(({ definition }) => definition.name === name)?.[phase];
  // All that a file tool uses.
  const context: Partial<ToolContext> = {
    workspace: new Workspace(MOUNT, hidden, only),
    capture: () => new Relay(line, mark),
    ripgrep: async () => execSync("command -v rg", { encoding: "utf8" }).trim(),
    signal: line.signal,
  };
  return required(step, "tool")(input, context as ToolContext);
}
