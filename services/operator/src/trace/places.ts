import type { RunState } from "@watchbill/journal";
import { digestOf, formatTraceparent, parseTraceparent, type Tracer } from "@watchbill/platform";
import { parentOf, required } from "@watchbill/protocol";

/** Where a run's spans stand in their trace, as traceparents. Every operator works out the same ones. */
export interface Places {
  run: string;
  isSampled: boolean;
  /** The call that started the run, or the caller's span. Empty if there is neither. */
  parent: string;
  /** The span that the whole tree is under, if there is one. */
  caller: string;
  /** A span of the run, by a key such as a call's id. */
  of(key: string): string;
}

export function placesOf(tracer: Tracer, { started }: RunState): Places {
  const given = required(parseTraceparent(started.traceparent), "traceparent");
  const isRoot = !parentOf(started.id);
  const callers = started.parentSpanId && formatTraceparent({ ...given, spanId: started.parentSpanId });
  const run = isRoot ? tracer.sample(started.traceparent, callers) : started.traceparent;
  const place = required(parseTraceparent(run), "traceparent");
  const at = (spanId: string): string => spanId && formatTraceparent({ ...place, spanId });
  return {
    run,
    isSampled: Number.parseInt(place.flags, 16) % 2 === 1,
    parent: at(started.parentSpanId),
    caller: at(isRoot ? started.parentSpanId : started.callerSpanId),
    of: (key) => at(digestOf(`${place.spanId} ${key}`).slice(0, 16)),
  };
}
