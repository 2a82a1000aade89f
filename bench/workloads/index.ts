import { fanout } from "./fanout.ts";
import { loop } from "./loop.ts";

export const WORKLOADS = { loop, fanout };

export type WorkloadName = keyof typeof WORKLOADS;
