import { once } from "node:events";
import { printData } from "../terminal/output.ts";
import { type Invocation, reconnect, using } from "./invocation.ts";

export function audit(
  runId: string | undefined,
  invocation: Invocation & { since?: string },
): Promise<number> {
  return using(reconnect(invocation, "look"), async (connection) => {
    let pageToken: string | undefined;
    do {
      const page = await connection.ask((client) =>
        client.audit({ runId, since: invocation.since, pageToken }),
      );
      for (const record of page.records) printData(record);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
      pageToken = page.nextPageToken;
    } while (pageToken);
    return 0;
  });
}
