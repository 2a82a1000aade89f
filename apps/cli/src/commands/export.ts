import { writeFile } from "node:fs/promises";
import { Fault, messageOf } from "@watchbill/protocol";
import { Option } from "commander";
import { incidentReport } from "../report/incident.ts";
import { note, print } from "../terminal/output.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";

export function outputOption(): Option {
  return new Option("--output <file>", "write the report there (default: standard output)");
}

export async function exportRun(id: string, invocation: Invocation & { output?: string }): Promise<number> {
  const { output } = invocation;
  const report = await using(reconnect(invocation, "look"), (connection) => incidentReport(connection, id));
  if (output === undefined) {
    print(report);
    return 0;
  }
  await writeFile(output, `${report}\n`).catch((error: unknown) => {
    const remedy = "Give --output a file in a folder that exists and that you may write to.";
    throw new Fault("INVALID_REQUEST", `The report was not written (${messageOf(error)}). ${remedy}`);
  });
  note(`Wrote ${output}.`);
  return 0;
}
