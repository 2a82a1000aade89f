import { digestOf } from "@watchbill/platform";
import { type Effect, messageOf } from "@watchbill/protocol";
import type { z } from "zod";
import type { ToolOutput } from "../../tools/tool.ts";
import { type CallContext, defineOperation, type Operation } from "../contract.ts";
import { Refused } from "./api.ts";
import type { Address, Cluster } from "./cluster.ts";
import { type KubeObject, titleOf } from "./objects.ts";

const ATTEMPTS_MAX = 5;
const PROBE_TIMEOUT_SECONDS = 180;

interface Plan {
  /** For the approver, and afterwards for the model. */
  text: string;
  /** What the approval rests on. It leaves out the status, which changes all the time. */
  basis: unknown;
  /** New values, by JSON pointer. */
  set: Record<string, unknown>;
  annotations?: Record<string, string>;
}

interface Remedy<Input> {
  name: string;
  description: string;
  effect: Effect;
  input: z.ZodType<Input>;
  address(input: NoInfer<Input>): Address;
  /** Throws if the change should not be made. */
  plan(object: KubeObject, input: Input, signal: AbortSignal): Promise<Plan>;
  /** Throws until the change has had its effect. */
  confirm(object: KubeObject, input: Input, signal: AbortSignal): Promise<string>;
}

/** One patch to one object. It carries the id of its call, so a repeat finds it done. */
export function defineRemedy<Input>(cluster: Cluster, remedy: Remedy<Input>): Operation {
  const { address, plan, confirm, ...about } = remedy;
  const stamp = `watchbill/${about.name.replace("k8s_", "")}`;
  const DONE = "This call has already made its change.";

  async function look(
    input: Input,
    { callId, signal }: CallContext,
  ): Promise<{ object: KubeObject; done: boolean }> {
    const object = await cluster.get(address(input), signal);
    return { object, done: object.metadata.annotations?.[stamp] === callId };
  }

  function digest({ metadata }: KubeObject, { basis }: Plan): string {
    return digestOf(JSON.stringify([metadata.uid, basis]));
  }

  async function run(input: Input, context: CallContext): Promise<string | ToolOutput> {
    const { callId, signal } = context;
    let basis: string | undefined;
    for (let attempt = 1; ; attempt++) {
      const { object, done } = await look(input, context);
      if (done) return DONE;
      const planned = await plan(object, input, signal);
      basis ??= digest(object, planned);
      if (basis !== digest(object, planned))
        throw new Error("Not done: someone else has just changed it. Look at it again.");
      const { resourceVersion, annotations } = object.metadata;
      const patch = Object.entries({
        "/metadata/resourceVersion": resourceVersion,
        "/metadata/annotations": { ...annotations, ...planned.annotations, [stamp]: callId },
        ...planned.set,
      }).map(([path, value]) => ({ op: "add", path, value }));
      try {
        await cluster.api.json({ path: cluster.path(address(input)), patch, signal });
        return planned.text;
      } catch (error) {
        // A server that fails or times out may have stored the change first.
        if (!(error instanceof Refused) || error.status >= 500)
          return { text: messageOf(error), isError: true, interrupted: true };
        if (error.status !== 409 || attempt === ATTEMPTS_MAX) throw error;
      }
    }
  }

  return defineOperation({
    ...about,
    run,
    async preview(input, context) {
      const { object, done } = await look(input, context);
      if (done) return DONE;
      const planned = await plan(object, input, context.signal);
      return { text: planned.text, basis: digest(object, planned), isError: false, interrupted: false };
    },
    async probe(input, context) {
      const { object, done } = await look(input, context);
      if (!done) throw new Error(`${titleOf(object)} does not have this call's change.`);
      return confirm(object, input, context.signal);
    },
    probeTimeoutSeconds: PROBE_TIMEOUT_SECONDS,
  });
}
