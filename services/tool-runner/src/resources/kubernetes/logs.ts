import { createInterface } from "node:readline";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { createRedactor } from "../../secrets.ts";
import { captured } from "../../tools/tool.ts";
import { defineOperation, type Operation } from "../contract.ts";
import { type Cluster, nameSchema, namespaceSchema } from "./cluster.ts";
import { POD } from "./discovery.ts";
import { type KubeObject, statusesOf } from "./objects.ts";
import { podMask } from "./pod-secrets.ts";

const READ_BYTES_MAX = 32 * 1024 * 1024;
const TAIL = 200;
const TAIL_SEARCHED = 100_000;
const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

function likeliestContainer(pod: KubeObject): string | undefined {
  const failing = statusesOf(pod).find(({ ready, restartCount }) => !ready && restartCount > 0);
  const preferred = pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"];
  return failing?.name ?? preferred ?? pod.spec?.containers?.[0]?.name;
}

export function logs(cluster: Cluster): Operation {
  const { redact } = createRedactor();
  return defineOperation({
    name: "k8s_logs",
    description: "Read the log of a container in a Kubernetes pod.",
    effect: Effect.READ,
    input: z.strictObject({
      namespace: namespaceSchema,
      pod: nameSchema,
      container: nameSchema.optional().describe("By default one that is crashing, else the main one."),
      previous: z.boolean().optional().describe("The log from before its last restart."),
      since: z
        .string()
        .regex(/^[1-9]\d{0,5}[smhd]$/, "Give a span such as 90s, 15m, 2h or 1d")
        .optional()
        .describe("Such as 15m."),
      tail: z
        .int()
        .min(1)
        .max(1_000_000)
        .optional()
        .describe(`How many of the last lines to read: ${TAIL}, or ${TAIL_SEARCHED} with a filter.`),
      filter: z
        .string()
        .max(256)
        .optional()
        .describe(
          "Keep lines with this text, in any case. | separates alternatives. Not a regular expression.",
        ),
    }),
    async run({ namespace, pod: name, container: chosen, previous, since, tail, filter = "" }, context) {
      const { signal } = context;
      const address = { type: POD, namespace, name };
      const pod = await cluster.get(address, signal);
      const hide = await podMask(cluster, pod, signal);
      const wanted = filter.toLowerCase().split("|").filter(Boolean);
      const matches = (line: string): boolean => wanted.some((text) => line.toLowerCase().includes(text));
      const container = chosen ?? likeliestContainer(pod);
      const tailLines = tail ?? (wanted.length > 0 ? TAIL_SEARCHED : TAIL);
      const sinceSeconds = since && Number.parseInt(since, 10) * (SECONDS[since.slice(-1)] ?? 1);
      const input = await cluster.api.stream({
        path: [...cluster.path(address), "log"],
        query: { container, previous, sinceSeconds, tailLines, timestamps: true, limitBytes: READ_BYTES_MAX },
        signal,
      });

      const capture = context.capture();
      let lines = 0;
      let bytes = 0;
      for await (const raw of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
        lines += 1;
        bytes += Buffer.byteLength(raw) + 1;
        const line = hide(raw).replace(/^(\S{23})\d{6}(?=Z|[+-])/, "$1");
        // A filter that matched what is masked would let a secret be guessed letter by letter.
        if (wanted.length === 0 || (matches(line) && matches(redact(line))))
          capture.add(Buffer.from(`${line}\n`));
      }
      const notes = [
        (pod.spec?.containers?.length ?? 0) + (pod.spec?.initContainers?.length ?? 0) > 1 &&
          `[From the container ${container}.]`,
        lines >= tailLines && `[Only the last ${tailLines} lines were read. Raise tail for more.]`,
        bytes >= READ_BYTES_MAX &&
          "[Reading stopped at 32 MiB, before the newest lines. Lower tail or since.]",
      ];
      const nothing = lines > 0 ? `None of ${lines} lines matches.` : "The log is empty.";
      return captured(capture, `${nothing}\n`, notes.filter(Boolean).join("\n"));
    },
  });
}
