import { toBinary } from "@bufbuild/protobuf";
import { readStarted } from "@watchbill/journal";
import type { ServiceContext } from "@watchbill/platform";
import { addresses, BatchSchema, Fault, rootOf, ruleOf } from "@watchbill/protocol";
import { type Api, checkId, notFound } from "./contract.ts";

const EXPORT_MIB_MAX = 64;

export function exportApi(context: ServiceContext): Pick<Api, "exportRun"> {
  const { store, definitions, settings } = context;
  return {
    async exportRun({ id }) {
      const started = await readStarted(context, checkId("run", id));
      if (!started) throw notFound("run", id);
      if (rootOf(id) !== id)
        throw new Fault("INVALID_REQUEST", `${id} is part of a tree. Name its root, ${rootOf(id)}.`);
      if (started.refusal)
        throw new Fault("INVALID_REQUEST", `${id} was refused, so nothing ran. Name another run.`);

      const batches = [];
      const names = new Set<string>();
      let sizeBytes = 0;
      for await (const { subject, value } of store.oldestFirst(addresses.records("run", id), BatchSchema)) {
        const batch = toBinary(BatchSchema, value);
        sizeBytes += batch.length;
        if (sizeBytes > EXPORT_MIB_MAX * 2 ** 20)
          throw new Fault("INVALID_REQUEST", `${id} is over ${EXPORT_MIB_MAX} MiB, too large to export.`);
        batches.push({ runId: subject.slice(subject.lastIndexOf(".") + 1), batch });
        for (const { kind } of value.entries)
          if (kind.case === "started") for (const name of kind.value.lineage) names.add(name);
      }
      const roster = await definitions.pinned(started.catalog);
      // Declarations, and the names of secrets, stay with the deployment.
      const kinds = Object.entries(settings.resources).map(([name, { kind }]) => [name, kind]);
      const grants = Object.entries(settings.grants).map(([tool, { effect, spaces }]) => [
        tool,
        { effect, spaces },
      ]);
      return {
        batches,
        agents: await Promise.all([...names].map((name) => definitions.agent(roster, name))),
        rules: settings.rules.map(ruleOf),
        resourceKinds: Object.fromEntries(kinds),
        grants: Object.fromEntries(grants),
      };
    },
  };
}
