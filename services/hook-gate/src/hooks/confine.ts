import { create } from "@bufbuild/protobuf";
import { type AgentDefinition, type Confine, ConfineSchema } from "@watchbill/protocol";
import { bound } from "./bound.ts";

function within(folder: string, path: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** What all the `sandbox` hooks leave of the workspace. The runner enforces it, since links and shells defeat a check on text. */
export function confinement(agents: AgentDefinition[], tool: string): Confine | undefined {
  const paths = bound(agents, tool, "confine").reduce(
    (left, { check }) =>
      left.flatMap((had) =>
        check.paths.flatMap((path) => (within(had, path) ? [path] : within(path, had) ? [had] : [])),
      ),
    ["."],
  );
  return paths.includes(".") ? undefined : create(ConfineSchema, { paths: [...new Set(paths)] });
}
