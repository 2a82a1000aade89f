import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@watchbill/protocol";
import { type Environment, runTool } from "./program.ts";

const DOWNLOAD_TIMEOUT_MS = 5 * 60_000;
const ARCHIVE_BYTES_MAX = 64 * 1024 * 1024;

export interface Release {
  url: string;
  sha256: string;
  /** The program's path inside the archive. */
  file: string;
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw new Error(`HTTP ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of response.body) {
    sizeBytes += chunk.length;
    if (sizeBytes > ARCHIVE_BYTES_MAX) throw new Error(`more than ${ARCHIVE_BYTES_MAX} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Unpacks a release in `scratch`, once its digest is right, and returns the program's path there. */
export async function fetchRelease(release: Release, scratch: string, env: Environment): Promise<string> {
  const { url, sha256, file } = release;
  const archive = await download(url).catch((error: Error) => {
    throw new Error(`${url}: ${messageOf(error.cause ?? error)}`, { cause: error });
  });
  const digest = createHash("sha256").update(archive).digest("hex");
  if (digest !== sha256) throw new Error(`${url} has the SHA-256 ${digest} instead of ${sha256}`);
  await writeFile(join(scratch, "release.tar.gz"), archive);
  await runTool("tar", ["--no-same-owner", "-xzf", "release.tar.gz", file], { cwd: scratch, env });
  return join(scratch, file);
}
