import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { Fault, type ModeName } from "@watchbill/protocol";

/** The options that say what an instance serves. */
export interface Setup {
  spaces?: string;
  workspace?: string;
  mode?: ModeName;
  model?: string;
  baseUrl?: string;
}

function realFolder(option: string, path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new Fault("INVALID_SETTINGS", `${option} ${path} is not a folder. Check the path.`);
}

/** The same options with absolute paths, so that they can be compared and used from any folder. */
export function checkSetup({ spaces, workspace, mode, model, baseUrl }: Setup): Setup {
  if (baseUrl !== undefined && !(/^https?:\/\//.test(baseUrl) && URL.canParse(baseUrl))) {
    throw new Fault(
      "INVALID_SETTINGS",
      "--base-url is not an http or https URL. Write it as http://localhost:11434.",
    );
  }
  return {
    // A link is kept, because swapping it is one way to publish.
    spaces: realFolder("--spaces", spaces) && resolve(spaces ?? ""),
    workspace: realFolder("--workspace", workspace),
    mode,
    model,
    baseUrl,
  };
}

export function defaultSpaces(packageRoot: string): string {
  return resolve(existsSync("spaces") ? "spaces" : join(packageRoot, "spaces"));
}
