import { setMaxListeners } from "node:events";
import { every, follow, type Running, retention, type ServiceContext } from "@watchbill/platform";
import { addresses } from "@watchbill/protocol";
import type { Destination } from "./contract.ts";
import { Courier } from "./courier.ts";
import { failureAddress } from "./failures.ts";
import { FEEDS } from "./feeds.ts";

const SLOTS = 8;
const LEASE_MS = 6000;
/** What is on its way when the gateway stops gets this long, so that a stop seldom causes a repeat. */
const STOP_GRACE_MS = 2000;
const FORGET_MS_MIN = 24 * 3_600_000;

/** Removes whatever in the stream was last written longer ago than runs are kept, whoever wrote it. */
function startSweeping({ bus, settings, log }: ServiceContext): Running {
  const { keepMs, sweepMs } = retention(settings);
  const { stream, subject } = addresses.delivery(">");
  return every(sweepMs, log, async (signal) => {
    let seq = 0;
    while (!signal.aborted) {
      const request = { seq: seq + 1, next_by_subj: subject };
      const record = await bus.manager.streams.getMessage(stream, request);
      if (!record || record.time.getTime() + keepMs > Date.now()) break;
      seq = record.seq;
    }
    if (seq > 0) await bus.manager.streams.purge(stream, { seq: seq + 1 });
  });
}

/** Each destination has its own consumers and slots, so that none waits for another. */
export async function startEngine(context: ServiceContext, destinations: Destination[]): Promise<Running> {
  const { bus, settings, log } = context;
  const stopped = new AbortController();
  setMaxListeners(0, stopped.signal);
  // Left to the server: a gateway cannot tell a destination that was removed from one that only others have.
  const forgetMs = Math.ceil(Math.max(retention(settings).keepMs, FORGET_MS_MIN));
  const terms = { slots: SLOTS, leaseMs: LEASE_MS, forgetMs, log };

  const starting = destinations.flatMap((destination) => {
    const { name, types } = destination;
    const courier = new Courier(context, destination, stopped.signal);
    const address = failureAddress({ destination: name });
    return [
      follow(bus, {
        ...terms,
        name: `retry-${name}`,
        address,
        from: "start",
        handle: (record) => courier.again(record),
      }),
      ...FEEDS.filter(({ type }) => types.includes(type)).map((feed) =>
        follow(bus, {
          ...terms,
          name: `${feed.kind}-${name}`,
          address: feed.address,
          from: "now",
          handle: (row) => courier.first(feed, row),
        }),
      ),
    ];
  });
  const parts = await Promise.all(starting).catch(async (error: unknown) => {
    stopped.abort();
    await Promise.allSettled(starting.map(async (worker) => (await worker).stop()));
    throw error;
  });
  parts.push(startSweeping(context));

  return {
    async stop() {
      const grace = setTimeout(() => stopped.abort(), STOP_GRACE_MS);
      await Promise.all(parts.map((part) => part.stop()));
      clearTimeout(grace);
      stopped.abort();
    },
  };
}
