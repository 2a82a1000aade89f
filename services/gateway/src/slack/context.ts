import type { Settings } from "@watchbill/platform";
import type { Identity } from "../api/contract.ts";
import type { GatewayContext } from "../context.ts";
import type { Web } from "./web.ts";

export type SlackSettings = NonNullable<Settings["slack"]>;

export interface SlackContext extends GatewayContext {
  slack: SlackSettings;
  web: Web;
  /** By Slack user id. */
  people: Map<string, Identity>;
}

/** One piece of work in one channel. */
export interface Visit extends SlackContext {
  channel: string;
  signal: AbortSignal;
}
