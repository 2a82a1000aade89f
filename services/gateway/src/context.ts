import type { Env, ServiceContext } from "@watchbill/platform";
import type { Api, Authenticate } from "./api/contract.ts";

/** What the gateway's parts share. Whatever acts for a caller goes through `api`, which checks their roles. */
export interface GatewayContext extends ServiceContext {
  env: Env;
  api: Api;
  authenticate: Authenticate;
  /** Aborts when the gateway stops. */
  stopping: AbortSignal;
}
