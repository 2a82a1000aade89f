import { type ServiceContext, storageUse } from "@watchbill/platform";

/** The rest is left for the trees in flight, which must be able to finish or be cancelled. */
const HIGH_WATER = 0.75;
const READING_TTL_MS = 250;

/** Gives a check of whether there is room for a new tree. */
export function watchStorage({
  bus,
  settings,
}: Pick<ServiceContext, "bus" | "settings">): () => Promise<boolean> {
  let reading: { hasRoom: Promise<boolean>; untilMs: number } | undefined;
  return () => {
    if (!reading || reading.untilMs < Date.now()) {
      const hasRoom = storageUse(bus, settings).then((use) => use.usedBytes < use.limitBytes * HIGH_WATER);
      reading = { hasRoom, untilMs: Date.now() + READING_TTL_MS };
    }
    return reading.hasRoom;
  };
}
