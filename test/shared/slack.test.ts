import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parsePayload } from "../../services/gateway/src/slack/payloads.ts";

const file = new URL("../../../shared/public/webhooks/slack-block-actions.json", import.meta.url);

test("Slack's own example of a click is understood", () => {
  const body = JSON.parse(readFileSync(file, "utf8"));
  expect(parsePayload(body)).toEqual({
    kind: "click",
    user: body.user.id,
    channel: body.channel.id,
    teams: [body.team.id, body.user.team_id],
    ts: body.container.message_ts,
    action: body.actions[0].action_id,
    value: body.actions[0].value,
  });
});
