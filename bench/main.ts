// Does everything that needs the network, then holds the sitting where there is none.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statfsSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "@watchbill/protocol";
import { timeAlerts } from "./alerts.ts";
import { timeConsole } from "./console.ts";
import { timeListing } from "./listing.ts";
import { readOptions, USAGE } from "./options.ts";
import { tethered } from "./processes.ts";
import { SYSTEMS } from "./systems/index.ts";
import type { Sitting } from "./systems/system.ts";
import { timeTools } from "./tools.ts";
import { timeValidate } from "./validate.ts";

const TMPFS = 0x01021994;
const ISOLATE = [
  "unshare",
  "-rn",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

function makeScratch(): string {
  const parent = resolve(process.env.TMPDIR || "/var/tmp");
  if (statfsSync(parent).type === TMPFS)
    throw new Error(`${parent} is in memory, where a sync costs nothing. Set TMPDIR to a folder on a disk.`);
  return mkdtempSync(join(parent, "watchbill-bench-"));
}

function canIsolate(): boolean {
  if (spawnSync("env", [...ISOLATE, "true"]).status === 0) return true;
  console.error("No network namespace can be made here, so Restate will open a UDP port on every interface.");
  return false;
}

async function main(): Promise<number> {
  const options = readOptions(process.argv.slice(2));
  if (!options) {
    console.log(USAGE);
    return 0;
  }
  if (options.verdict) {
    console.log((await import("./verdict.ts")).timeVerdict(options.verdict));
    return 0;
  }
  if (process.platform !== "linux") throw new Error("The benchmark reads /proc, so it needs Linux.");

  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  const scratch = makeScratch();
  try {
    const sitting: Sitting = {
      options,
      scratch,
      root: resolve(import.meta.dirname, "../.."),
      isolated: false,
    };
    const { tools, alerts, listing, validate } = options;
    if (tools) await timeTools(sitting);
    if (alerts) await timeAlerts(sitting, alerts);
    if (listing) await timeListing(sitting, listing);
    if (validate) timeValidate(sitting, validate);
    if (options.console) await timeConsole(sitting);
    if (options.console || tools || alerts || listing || validate) return 0;

    sitting.isolated = canIsolate();
    for (const name of options.peers) await SYSTEMS[name].prepare(sitting);
    stopping.signal.throwIfAborted();

    const command = [process.execPath, join(import.meta.dirname, "sitting.js"), JSON.stringify(sitting)];
    const child = spawn("env", [...(sitting.isolated ? ISOLATE : []), ...tethered(command)], {
      stdio: ["ignore", "inherit", "inherit"],
      env: { PATH: process.env.PATH },
    });
    stopping.signal.addEventListener("abort", () => child.kill());
    return (await once(child, "exit"))[0] ?? 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

process.exitCode = await main().catch((error: unknown) => {
  console.error(messageOf(error));
  return 2;
});
