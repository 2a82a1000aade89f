import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { REDACTED } from "../../secrets.ts";
import { defineOperation, type Operation } from "../contract.ts";
import { type Cluster, kindSchema, namespaceSchema, OBJECTS_MAX } from "./cluster.ts";
import { troubleOf } from "./health.ts";
import { maskText, namesSecret } from "./masking.ts";
import type { KubeObject } from "./objects.ts";

const PAGE_ROWS = 50;
const CELL_LENGTH_MAX = 253;

/** The columns that kubectl prints, chosen by the server. */
interface Table {
  columnDefinitions: { name: string; priority: number }[];
  rows?: { cells: unknown[]; object: KubeObject }[];
}

export function list(cluster: Cluster): Operation {
  return defineOperation({
    name: "k8s_list",
    description: "List Kubernetes objects of any kind, one line each, the unhealthy first.",
    effect: Effect.READ,
    input: z.strictObject({
      kind: kindSchema,
      namespace: namespaceSchema.optional().describe("By default, all of them."),
      selector: z.string().max(1024).optional().describe("Labels, such as app=web,tier!=db."),
      page: z.int().min(1).default(1),
    }),
    async run({ kind, namespace, selector, page }, { signal }) {
      const type = await cluster.type(kind, signal);
      const tables = cluster.chunks<Table>({
        type,
        namespace,
        query: { labelSelector: selector, includeObject: "Object" },
        accept: "application/json;as=Table;v=v1;g=meta.k8s.io",
        signal,
      });
      const spansNamespaces = type.namespaced && !namespace;
      const unhealthy: string[] = [];
      const healthy: string[] = [];
      let heading = "";
      for await (const { columnDefinitions, rows } of tables) {
        const columns = columnDefinitions
          .map((column, index) => ({ ...column, index }))
          .filter(({ name, priority }) => priority === 0 || name === "Node");
        heading = [...(spansNamespaces ? ["Namespace"] : []), ...columns.map(({ name }) => name)].join(" | ");
        for (const { cells, object } of rows ?? []) {
          const line = columns.map(({ name, index }) =>
            namesSecret(name) && typeof cells[index] === "string"
              ? REDACTED
              : maskText(String(cells[index] ?? "")).slice(0, CELL_LENGTH_MAX),
          );
          if (spansNamespaces) line.unshift(object.metadata.namespace ?? "");
          const trouble = troubleOf(type.kind, object);
          if (trouble) unhealthy.push(`${line.join(" | ")} | UNHEALTHY: ${trouble}`);
          else healthy.push(line.join(" | "));
        }
      }
      const lines = [...unhealthy, ...healthy];
      if (lines.length === 0) return `No ${type.plural} found.`;
      const pages = Math.ceil(lines.length / PAGE_ROWS);
      if (page > pages) throw new Error(`The last page is ${pages}.`);
      return [
        `${lines.length} ${type.plural}, ${unhealthy.length} unhealthy`,
        heading,
        ...lines.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS),
        ...(page < pages ? [`[Page ${page} of ${pages}. For more, use page=${page + 1}.]`] : []),
        ...(lines.length >= OBJECTS_MAX ? ["[No more were read. Give a namespace or a selector.]"] : []),
      ].join("\n");
    },
  });
}
