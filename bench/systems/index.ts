import { restate } from "./restate.ts";
import type { System } from "./system.ts";
import { watchbill } from "./watchbill.ts";

export type SystemName = "watchbill" | "restate";

export const SYSTEMS: Record<SystemName, System> = { watchbill, restate };
