import { join } from "node:path";
import { post } from "../http.ts";
import type { Processes } from "../processes.ts";

export interface Tally {
  turns: number;
  spans: number;
}

export interface Mock {
  url: string;
  tally(): Promise<Tally>;
  /** Since the last call: how long after the request before it each turn but a run's first arrived. */
  takeGapsMs(): Promise<number[]>;
}

export async function startMock(processes: Processes): Promise<Mock> {
  const url = await processes.start([process.execPath, join(import.meta.dirname, "mock.js")]).firstLine;
  return { url, tally: () => post(`${url}/tally`, {}), takeGapsMs: () => post(`${url}/gaps`, {}) };
}
