import { basename } from "node:path";
import { describe } from "vitest";

/** Runs all of the tools' own tests, on the sandbox that `useSandbox` has chosen. */
export function passesToolTests(): void {
  const files = import.meta.glob("../../services/tool-runner/src/tools/**/*.test.ts");
  for (const [path, load] of Object.entries(files)) describe(basename(path), async () => void (await load()));
}
