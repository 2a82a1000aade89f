import { z } from "zod";
import type { Kind } from "../contract.ts";
import { Api } from "./api.ts";
import { Cluster, namespaceSchema } from "./cluster.ts";
import { cordon } from "./cordon.ts";
import { describe } from "./describe.ts";
import { events } from "./events.ts";
import { get } from "./get.ts";
import { loadKubeconfig } from "./kubeconfig.ts";
import { list } from "./list.ts";
import { logs } from "./logs.ts";
import { restart } from "./restart.ts";
import { rollback } from "./rollback.ts";
import { scale } from "./scale.ts";

const declarationSchema = z.strictObject({
  kubeconfig: z.string().min(1).optional(),
  context: z.string().min(1).optional(),
  namespaces: z.array(namespaceSchema).min(1).optional(),
});

export const kubernetes: Kind = {
  open(declaration, host) {
    const { namespaces, ...source } = declarationSchema.parse(declaration);
    const cluster = new Cluster(new Api(host, () => loadKubeconfig(source, host)), namespaces);
    // A node serves every namespace.
    const offered = [
      list,
      get,
      describe,
      events,
      logs,
      restart,
      scale,
      rollback,
      ...(namespaces ? [] : [cordon]),
    ];
    return { operations: async () => offered.map((operation) => operation(cluster)) };
  },
};
