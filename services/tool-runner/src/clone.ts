import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { promisify } from "node:util";
import type { Env, Settings } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";

const CLONE_MS_MAX = 10 * 60 * 1000;

/** Makes a folder a clone of the declared repository, whole or not at all. The token is never written into it. */
export async function clone(
  { url, ref, tokenVariable }: NonNullable<Settings["repository"]>,
  folder: string,
  { env, signal }: { env: Env; signal: AbortSignal },
): Promise<void> {
  const token = tokenVariable && env[tokenVariable];
  const header =
    token && `Authorization: Basic ${btoa(token.includes(":") ? token : `x-access-token:${token}`)}`;
  const credentials = header && {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${url}.extraHeader`,
    GIT_CONFIG_VALUE_0: header,
  };
  const draft = await mkdtemp(`${folder}-`);
  try {
    // Without hard links, so that a command cannot change a local original through its copy.
    await promisify(execFile)(
      "git",
      ["clone", "--quiet", "--no-hardlinks", ...(ref ? [`--branch=${ref}`] : []), "--", url, draft],
      {
        env: {
          PATH: env.PATH,
          HOME: env.HOME,
          SSH_AUTH_SOCK: env.SSH_AUTH_SOCK,
          GIT_TERMINAL_PROMPT: "0",
          ...credentials,
        },
        timeout: CLONE_MS_MAX,
        signal,
      },
    );
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // Another runner may have been quicker.
    if (existsSync(folder)) return;
    if (signal.aborted) throw new Fault("UNAVAILABLE", "The tool runner is stopping.");
    const said = String(Object(error).stderr || Object(error).code)
      .trim()
      .slice(0, 500);
    throw new Fault(
      "INVALID_SETTINGS",
      `The workspace could not be cloned (${said}). Check \`repository\` in the deployment's file.`,
    );
  }
}
