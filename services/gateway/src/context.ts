import type { Env, ServiceContext } from "@watchbill/platform";
import type { Api, Authenticate, Caller } from "./api/contract.ts";

/** What the gateway's parts share. Whatever acts for a caller goes through `api`, which checks their roles. */
export interface GatewayContext extends ServiceContext {
  env: Env;
  api: Api;
  /** The checks of rate and role that `api` makes, for a request too malformed to reach it. */
  vet(method: keyof Api, caller: Caller): Promise<void>;
  authenticate: Authenticate;
  /** Aborts when the gateway stops. */
  stopping: AbortSignal;
}
