import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { deploy } from "../support/deployment.ts";

const read = (name) =>
  readFileSync(new URL(`../../../shared/public/webhooks/${name}.json`, import.meta.url), "utf8");

test.each(["alertmanager-firing-group", "alertmanager-minimal"])(
  "%s makes one investigation",
  async (name) => {
    const system = await deploy();
    const send = async () =>
      (await system.http("POST", "/v1/alerts/alertmanager?agent=solo", read(name))).body.incidents;
    const [{ id, runId }] = await send();
    expect(await send()).toMatchObject([{ id }]);

    const { alerts, groupLabels } = JSON.parse(read(name));
    expect(await system.finished(runId)).toMatchObject({ status: "completed", labels: groupLabels });
    const shown = system.model.requests[0].prompt.split("\n").filter((line) => line.startsWith("{"));
    expect(shown.map((line) => JSON.parse(line))).toMatchObject(
      alerts.map(({ labels, annotations }) => ({ labels, annotations })),
    );
  },
);

test("PagerDuty's signed event is accepted as it is, and starts something only as a trigger", async () => {
  const vector = JSON.parse(read("pagerduty-v3-signature-vector"));
  const system = await deploy({
    env: { SECRET: vector.testSecret },
    settings: { alerts: { pagerduty: { secretVariables: ["SECRET"] } } },
  });
  const send = (body, headers) => system.http("POST", "/v1/alerts/pagerduty?agent=solo", body, { headers });
  const signed = { authorization: "", "x-pagerduty-signature": vector["X-PagerDuty-Signature"] };
  const body = read("pagerduty-v3-incident");
  expect(await send(body, signed)).toMatchObject({ status: 202, body: { incidents: [] } });

  const trigger = body.replace("priority_updated", "triggered");
  expect((await send(trigger, signed)).status).toBe(401);
  const { data } = JSON.parse(body).event;
  expect(await system.finished((await send(trigger)).body.incidents[0].runId)).toMatchObject({
    labels: { service: data.service.summary, priority: data.priority.summary },
    origin: { source: "pagerduty", externalId: data.id, title: data.title, url: data.html_url },
  });
});
