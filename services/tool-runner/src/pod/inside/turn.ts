import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BUNDLE_PARTS, backstage, PULSE_MS, type Shell, SILENCE_MS_MAX, STATE, WATCH_MS } from "../layout.ts";
import type { Ask } from "../messages.ts";
import { empty, receive } from "./archive.ts";
import type { Line } from "./line.ts";

/** Puts one space's files, and no other's, where the shell's container sees them. */
async function stage({ shell, bundle }: Ask<"turn">, line: Line): Promise<void> {
  const staged = join(STATE, `${shell}.bundle`);
  if (existsSync(staged) && readFileSync(staged, "utf8") === bundle) return;
  rmSync(staged, { force: true });
  for (const part of BUNDLE_PARTS) empty(backstage(shell, part));
  if (bundle) await receive(backstage(shell, ""), line);
  writeFileSync(staged, bundle);
}

function allow(shell: Shell, untilMs: number): void {
  const file = backstage(shell, "turn/until");
  writeFileSync(`${file}.new`, `${Math.ceil(untilMs / 1000)}\n`);
  renameSync(`${file}.new`, file);
}

/** The turn is renewed bit by bit, so it also ends if this process is killed. */
export async function turn(ask: Ask<"turn">, line: Line): Promise<null> {
  await stage(ask, line);
  const renew = (): void => allow(ask.shell, Date.now() + SILENCE_MS_MAX);
  renew();
  const renewing = setInterval(renew, PULSE_MS);
  line.send({ granted: true });
  const over = await line.next().catch(() => undefined);
  clearInterval(renewing);
  allow(ask.shell, 0);
  // The next turn must not begin before what is left of this one has been killed.
  if (!over) await sleep(3 * WATCH_MS);
  return null;
}
