import { create } from "@bufbuild/protobuf";
import { digestOf, type Store } from "@watchbill/platform";
import {
  type AgentDefinition,
  addresses,
  type Call,
  qualifiedName,
  RateWindowSchema,
} from "@watchbill/protocol";
import { type Bound, bound } from "./bound.ts";
import { type Objection, objection } from "./objection.ts";

/** Takes a place in the hook's window, or gives the wait for one. Each write names the window that it read, so replicas agree. */
async function take(
  store: Store,
  { agent, hook, check }: Bound<"rateLimit">,
  { id, workspaceId }: Call,
): Promise<number> {
  const address = addresses.rateWindow(
    digestOf(JSON.stringify([qualifiedName(agent), hook.tools, check.max, check.perSeconds])),
  );
  const call = digestOf(`${workspaceId} ${id}`).slice(0, 16);
  const perMs = check.perSeconds * 1000;
  for (;;) {
    const stored = await store.last(address, RateWindowSchema);
    const atMs = Date.now();
    const uses = stored?.value.uses.filter((use) => use.atMs + perMs > atMs) ?? [];
    // A call that comes again after a crash is counted once.
    if (uses.some((use) => use.call === call)) return 0;
    if (uses.length >= check.max) return (uses[0]?.atMs ?? atMs) + perMs - atMs;
    const value = create(RateWindowSchema, { uses: [...uses, { call, atMs }] });
    if (await store.append(address, RateWindowSchema, { value, afterSeq: stored?.seq ?? 0 })) return 0;
  }
}

export async function checkRate(
  store: Store,
  agents: AgentDefinition[],
  call: Call,
): Promise<Objection | undefined> {
  for (const limit of bound(agents, call.tool, "rateLimit")) {
    const waitMs = await take(store, limit, call);
    if (waitMs === 0) continue;
    const { max, perSeconds } = limit.check;
    const rate = `The limit is ${max} such calls in ${perSeconds} s, and the next is free in ${Math.ceil(waitMs / 1000)} s.`;
    return objection(limit.agent, `${limit.hook.message} ${rate}`.trim());
  }
  return undefined;
}
