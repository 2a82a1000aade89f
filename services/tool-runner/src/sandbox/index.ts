import type { Env, Settings } from "@watchbill/platform";
import { bubblewrap } from "./bubblewrap.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxOptions {
  /** Real paths that no command may see. */
  hidden: string[];
  /** Bubblewrap's path. */
  program(): Promise<string>;
  settings?: Settings["sandbox"];
  env?: Env;
}

export function createSandbox(options: SandboxOptions): Sandbox {
  return bubblewrap(options);
}

export async function hasEngine(_env: Env): Promise<boolean> {
  return false;
}

export async function diagnoseSandbox(
  _options: SandboxOptions,
): Promise<{ name: string; ok: boolean; detail: string; remedy?: string }[]> {
  return [];
}
