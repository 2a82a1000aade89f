import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serveScriptedModel } from "@watchbill/scripted-model";
import type { Page } from "playwright-core";
import { AGENTS, bigTreeReply, read, writeBigTree } from "./big-tree.ts";
import { post } from "./http.ts";
import { Processes } from "./processes.ts";
import { spreadOf } from "./spread.ts";
import type { Sitting } from "./systems/system.ts";

const EVENTS_MIN = 10_000;
const [LIVE_REPLIES, OPENINGS] = [20, 7];
const PATIENCE_MS = 300_000;

/** A script that sets `shown` to the time just after the first frame whose log of the root agent has this text. */
function watchFor(text: string): string {
  return `window.shown = undefined;
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".log")?.textContent.includes(${JSON.stringify(text)})) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => (window.shown = { atMs: Date.now(), sinceOpenMs: performance.now() })));
    }).observe(document, { subtree: true, childList: true, characterData: true });`;
}

async function shown(page: Page): Promise<{ atMs: number; sinceOpenMs: number }> {
  for (const endMs = Date.now() + PATIENCE_MS; Date.now() < endMs; await sleep(200)) {
    const times = await page.evaluate<{ atMs: number; sinceOpenMs: number } | undefined>("window.shown");
    if (times) return times;
  }
  throw new Error("The console never showed the text.");
}

function report(what: string, timesMs: number[]): void {
  const { median, min, max } = spreadOf(timesMs);
  console.log(`${what}: ${Math.round(median)} ms (${Math.round(min)}–${Math.round(max)})`);
}

/** Runs a large tree, and times Chromium: new events while the tree is live, then opening it once it is stored. */
export async function timeConsole({ scratch, root }: Sitting): Promise<void> {
  writeBigTree(scratch);
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  const failure = new AbortController();
  const processes = new Processes(scratch, failure);
  const turns = new EventEmitter();
  const model = await serveScriptedModel(
    (conversation) => bigTreeReply(conversation) ?? new Promise((reply) => turns.emit("asked", reply)),
  );
  const nextTurn = (): Promise<((reply: object) => void)[]> =>
    once(turns, "asked", { signal: AbortSignal.any([failure.signal, AbortSignal.timeout(PATIENCE_MS)]) });
  try {
    const command = [
      ...[process.execPath, join(root, "bin/watchbill.js"), "up", "--json", "--port", "0"],
      ...["--workspace", "workspace", "--model", "ollama/scripted", "--base-url", model.url],
    ];
    const env = { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache` };
    const { httpUrl, token } = JSON.parse(await processes.start(command, { env, graceful: true }).firstLine);
    const headers = { authorization: `Bearer ${token}` };
    const link = `${httpUrl}/runs/big#token=${token}`;

    let asked = nextTurn();
    await post(
      `${httpUrl}/v1/runs`,
      { id: "big", agentID: "root", messages: [{ role: "user", content: "As root." }] },
      headers,
    );
    await asked;
    const live = await browser.newPage();
    await live.goto(link);
    await live.getByText(`${AGENTS} agents`).waitFor();
    // The last agent starts before the last stored event has been read.
    await sleep(2000);
    const delaysMs = [];
    for (let count = 0; count < LIVE_REPLIES; count++) {
      const [reply] = await asked;
      asked = nextTurn();
      await live.evaluate(`scrollTo(0, 1e6); ${watchFor(`Finding ${count}.`)}`);
      await sleep(300);
      const repliedMs = Date.now();
      reply?.({ text: `Finding ${count}.`, calls: [read(count)] });
      delaysMs.push((await shown(live)).atMs - repliedMs);
    }
    (await asked)[0]?.({ text: "The last word." });
    await live.close();

    const stream = await (await fetch(`${httpUrl}/v1/runs/big/events`, { headers })).text();
    const events = stream.match(/^id: /gm)?.length ?? 0;
    if (events < EVENTS_MIN) throw new Error(`The tree stored only ${events} events.`);
    const openingsMs = [];
    for (let count = 0; count < OPENINGS; count++) {
      // Each has an empty cache. The root's answer is the last thing in the stream.
      const page = await browser.newPage();
      await page.addInitScript(watchFor("The last word."));
      await page.goto(link);
      openingsMs.push((await shown(page)).sinceOpenMs);
      await page.close();
    }
    report(`Opening ${AGENTS} agents and ${events} events`, openingsMs);
    report("From a model's reply to the screen, in that tree", delaysMs);
  } finally {
    await Promise.all([browser.close(), processes.kill()]);
    await model.close();
  }
}
