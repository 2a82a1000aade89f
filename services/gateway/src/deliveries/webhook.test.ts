import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { loadSettings } from "@watchbill/platform";
import { ApprovalSchema, AuditRecordSchema, RunSchema, StartedSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { scratch } from "../../../../test/support/folders.ts";
import { startReceiver } from "../../../../test/support/receiver.ts";
import { webhook } from "./webhook.ts";

const root = create(StartedSchema, { id: "one", lineage: ["ops/solo"] });
const env = {
  KEY: `whsec_${Buffer.alloc(32).toString("base64")}`,
  SHORT: "whsec_aHVzaA==",
  WORDS: "hush hush hush hush hush hush hush hush",
  LINES: "hush\nhush",
  LOGIN: "https://me:hush@example.com",
};

function configured(given) {
  const one = { url: "https://example.com", secretVariables: ["KEY"], ...given };
  const folder = scratch({ "watchbill.yaml": JSON.stringify({ deliveries: { webhooks: { one } } }) });
  return webhook(
    "one",
    loadSettings({ WATCHBILL_CONFIG: join(folder, "watchbill.yaml") }).deliveries.webhooks.one,
    env,
  );
}

test.each([
  [{ secretVariables: undefined }, "unsigned"],
  [{ secretVariables: [] }, "unsigned"],
  [{ secretVariables: ["whsec_hush"] }, "name an environment variable"],
  [{ secretVariables: ["KEY", "UNSET"] }, "Set UNSET"],
  [{ secretVariables: ["SHORT"] }, "Set SHORT"],
  [{ secretVariables: ["WORDS"] }, "Set WORDS"],
  [{ url: undefined }, "either url or urlVariable"],
  [{ urlVariable: "LOGIN" }, "either url or urlVariable"],
  [{ url: undefined, urlVariable: "WORDS" }, "Set WORDS"],
  [{ url: undefined, urlVariable: "LOGIN" }, "holds a login"],
  [{ headerVariables: { "Webhook-Id": "KEY" } }, "none that Watchbill or HTTP sets"],
  [{ headerVariables: { Authorization: "LINES" } }, "Set LINES"],
  [{ events: ["run.done"] }, "run.completed"],
])("%j is refused, and no value is quoted", (given, problem) => {
  expect(() => configured(given)).toThrow(problem);
  expect(() => configured(given)).not.toThrow("hush");
});

async function sent(notice, answer) {
  const { url, got } = await startReceiver(answer);
  const destination = configured({ url, events: ["run.completed", "approval.requested", "audit"] });
  await destination.deliver({ id: "msg_1", root, ...notice }, new AbortController().signal);
  for (const { body } of got) expect(Buffer.byteLength(body)).toBeLessThan(2 ** 20);
  return got;
}

const large = "é".repeat(2 ** 20);

test.each([
  { type: "run.finished", run: create(RunSchema, { status: "completed", text: large, patch: large }) },
  { type: "approval.requested", approval: create(ApprovalSchema, { diff: large }) },
])("a large $type is abridged, and says so", async (notice) => {
  expect((await sent(notice)).map(({ json }) => json.data.abridged)).toEqual([true]);
});

test("many audit records are split, with none left out", async () => {
  const ids = Array.from({ length: 9 }, (_, at) => String(at));
  const records = ids.map((callId) => create(AuditRecordSchema, { callId, reason: "x".repeat(250_000) }));
  const got = await sent({ type: "audit", records });
  expect(got.map(({ headers }) => headers["webhook-id"])).toEqual(["msg_1", "msg_1_2", "msg_1_3"]);
  expect(got.flatMap(({ json }) => json.data.records.map(({ callId }) => callId))).toEqual(ids);
});

test("a 200 counts even if its body never ends", async () => {
  const notice = { type: "audit", records: [create(AuditRecordSchema)] };
  expect(await sent(notice, (_, response) => void response.writeHead(200).write("…"))).toHaveLength(1);
});
