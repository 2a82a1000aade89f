import { setTimeout as sleep } from "node:timers/promises";
import { Fault, GatewayService } from "@watchbill/protocol";
import {
  Health,
  HealthCheckRequestSchema,
  HealthCheckResponse_ServingStatus as Serving,
} from "@watchbill/protocol/gen/grpc/health/v1/health_pb.ts";
import type { GatewayContext } from "../context.ts";
import { readiness } from "../ready.ts";
import { type Call, decode, type Method } from "./call.ts";

const LOOK_MS = 1000;

/** Open to all, like /readyz. */
export function healthMethods(context: GatewayContext): Method[] {
  const isReady = readiness(context);
  const asked = async (call: Call): Promise<string> =>
    decode(HealthCheckRequestSchema, await call.request()).service;

  async function statusOf(service: string): Promise<Serving> {
    if (service && service !== GatewayService.typeName) return Serving.SERVICE_UNKNOWN;
    return (await isReady()) ? Serving.SERVING : Serving.NOT_SERVING;
  }

  return [
    {
      rpc: Health.method.check,
      async *answer(call) {
        const status = await statusOf(await asked(call));
        if (status === Serving.SERVICE_UNKNOWN)
          throw new Fault("NOT_FOUND", `service: leave it empty, or name ${GatewayService.typeName}.`);
        yield { status };
      },
    },
    {
      rpc: Health.method.watch,
      async *answer(call) {
        const service = await asked(call);
        for (let last: Serving | undefined; ; await sleep(LOOK_MS, undefined, { signal: call.signal })) {
          const status = await statusOf(service);
          if (status !== last) yield { status };
          last = status;
        }
      },
    },
  ];
}
