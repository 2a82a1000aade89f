import { createHash } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { addresses, OriginSchema, parseDispatch, SlackRecordSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { createApi } from "../services/gateway/src/api/index.ts";
import { until } from "./support/command.ts";
import { deploy, dispatch } from "./support/deployment.ts";
import { linesOf } from "./support/folders.ts";
import { call, calls, held } from "./support/model.ts";
import {
  APP_USER,
  buttonsOf,
  CHANNEL,
  partsOf,
  slackEnv,
  startSlack,
  TEAM,
  wordsOf,
} from "./support/slack.ts";

const users = [
  { id: "UANA", name: "ana", groups: ["sre"] },
  { id: "UANA2", name: "ana", groups: ["sre"] },
  { id: "UBEN", name: "ben", groups: ["sre"] },
  { id: "UVIC", name: "vic", roles: ["viewer"] },
  { id: "UFAR", name: "far", groups: ["elsewhere"] },
];
const groups = { sre: ["approver", "dispatcher"] };
const fix = call("bash", { command: "echo x >> ledger" });
const labelsOf = (message) => buttonsOf(message).map(({ text }) => text.text);

async function withSlack({ settings, config, down = false, gateways = 1, ...options } = {}) {
  const slack = Object.assign(await startSlack(), { down });
  const own = { workspace: TEAM, apiUrl: slack.apiUrl, channels: [{ id: CHANNEL }], users, ...config };
  const system = await deploy({ env: slackEnv, settings: { groups, slack: own, ...settings }, ...options });
  if (gateways > 1) await system.serve("gateway");
  if (!down) await slack.connected(gateways);
  const start = (id, more) => system.http("POST", "/v1/runs", dispatch("solo", id, more));
  const runs = async () => (await system.http("GET", "/v1/runs")).body.runs;
  const told = (user, words) =>
    until(() => slack.whispers.find((one) => one.user === user && one.text.includes(words)));
  return { slack, system, start, runs, told };
}

test("a run has one thread from its start, in the channels that match, and its words stay words", async () => {
  const hostile = "<!channel> <@UANA> <https://evil.example|your bank> \u202e";
  const answer = held({ text: `${hostile} ${'"é\n'.repeat(20_000)} The end.` });
  const channels = [{ id: CHANNEL }, { id: "C222", match: { labels: { team: "db" } } }];
  const { slack, system, start } = await withSlack({
    parts: { solo: [answer] },
    config: { channels },
    gateways: 2,
  });
  await start("one", { messages: [{ role: "user", content: hostile }] });
  const thread = await slack.said("run one");
  answer.release();
  const result = await slack.said("The end.");

  expect(slack.messages).toEqual([thread, result]);
  expect(result).toMatchObject({ channel: CHANNEL, thread_ts: thread.ts });
  expect(wordsOf(result)).toMatch(/completed[\s\S]*bytes left out[\s\S]*tokens/);
  for (const message of slack.messages) {
    expect(message).toMatchObject({
      mrkdwn: "false",
      unfurl_links: "false",
      unfurl_media: "false",
      parse: "none",
    });
    expect(message.text).not.toMatch(/[<>]/);
    expect(wordsOf(message)).toContain("your bank> \\u202e");
    const types = partsOf(message.blocks).flatMap(({ type }) => type ?? []);
    expect(types.filter((type) => !/^(rich_text.*|text|plain_text|context)$/.test(type))).toEqual([]);
  }

  await start("two", { labels: { team: "db" } });
  await until(() => slack.saying("runs show two").length === 2);
  expect(
    slack
      .threads()
      .map(({ channel }) => channel)
      .sort(),
  ).toEqual([CHANNEL, CHANNEL, "C222"]);
  expect(JSON.stringify(system.logs("gateway"))).not.toMatch(/xoxb|xapp|ticket/);
});

test("an outage, a rate limit, a lost answer and a crash each end in one message", async () => {
  const { slack, system, start } = await withSlack({ down: true });
  slack.trouble("chat.postMessage", { retryAfter: 1 }, { lose: true }, { hang: true });
  await start("one");
  await system.finished("one");
  slack.down = false;
  await slack.said("runs show one");
  await system.restart("gateway");
  const { store } = await system.as("gateway");
  const record = () => store.last(addresses.delivery(`slack.${CHANNEL}.result.*`), SlackRecordSchema);
  await until(async () => (await record()).value.done, 80_000);
  expect(slack.messages.map(({ thread_ts }) => thread_ts)).toEqual([undefined, slack.messages[0].ts]);

  await slack.connected();
  const [old] = slack.sockets;
  slack.disconnect("refresh_requested");
  await until(() => slack.sockets.length === 1 && slack.sockets[0] !== old);
  await slack.reply(slack.messages[0], "UANA", "And now?");
  await slack.said("Continuing");
  const [gateway] = system.live("gateway");
  await system.kill("gateway", "SIGTERM");
  expect(await gateway.exited).toBe(0);
}, 120_000);

test("two people approve with buttons, and nobody else, nor one of them twice", async () => {
  const rules = [
    { id: "pair", verdict: "ask", when: 'effect != "read"', approvers: { groups: ["sre"], count: 2 } },
  ];
  const tokens = [{ name: "ana", groups: ["sre"], sha256: createHash("sha256").update("ana").digest("hex") }];
  const { slack, system, start, told } = await withSlack({
    ...{ settings: { rules, tokens }, gateways: 2 },
    parts: { solo: [{ text: "This frees the queue.", calls: [fix] }] },
  });
  await start("pair");
  const card = await slack.said("asks to run bash");
  const before = structuredClone(card);
  for (const words of [
    "solo",
    "echo x >> ledger",
    "This frees the queue.",
    "rule:pair",
    "2 approvers",
    "Expires",
  ])
    expect(wordsOf(card)).toContain(words);
  expect(labelsOf(card)).toEqual(["Approve", "Deny"]);

  for (const [user, options] of [
    ["UWHO"],
    ["UVIC"],
    ["UFAR"],
    ["UBEN", { team: "T999" }],
    ["UBEN", { userTeam: "T999" }],
  ]) {
    slack.whispers.length = 0;
    expect(await slack.click(card, user, "approve", options)).toBe(true);
    expect(await told(user, "")).toMatchObject({ thread_ts: card.thread_ts });
  }
  await slack.click(card, "UANA", "approve");
  await slack.said("Approved so far by ana. 1 more needed.");
  await slack.click(card, "UANA2", "approve");
  await system.http(
    "POST",
    "/v1/approvals/pair~1-0/approve",
    {},
    { headers: { authorization: "Bearer ana" } },
  );
  expect((await system.get("pair")).approvals).toHaveLength(1);

  await slack.click(card, "UBEN", "approve", { socket: slack.sockets[1] });
  await slack.said("Approved by ana, ben.");
  expect(labelsOf(card)).toEqual([]);
  expect(wordsOf(await slack.said("runs show pair"))).toMatch(/\(ana, ben\): bash/);
  await slack.click(before, "UBEN", "deny");
  await told("UBEN", "already approved");
  expect(linesOf(system.workspace, "ledger")).toEqual(["x"]);
});

test("what is not shown whole can only be denied, and what is settled elsewhere loses its buttons", async () => {
  const long = call("write", { path: "big", content: "line\n".repeat(5000) });
  const short = call("write", { path: "small", content: "hello\n" });
  const { slack, system, start, told } = await withSlack({ parts: { solo: [calls(long, short, fix)] } });
  await start("one");
  const [big, small, last] = await Promise.all([0, 1, 2].map((at) => slack.said(`one~1-${at}`)));
  expect(labelsOf(big)).toEqual(["Deny"]);
  expect(wordsOf(small)).toContain("+hello");
  await slack.click(big, "UANA", "approve");
  await told("UANA", "not shown whole");
  await slack.click(big, "UANA", "deny");
  await slack.said("Denied by ana.");

  await system.approve("one~1-1");
  await system.http("POST", "/v1/runs/one/cancel");
  await slack.said("was cancelled");
  await until(() => slack.messages.flatMap(buttonsOf).length === 0);
  expect(wordsOf(small)).toContain("Approved by admin.");
  expect(wordsOf(last)).toContain("Withdrawn");
});

test("runs that race for one incident share a thread, and the records of forgotten runs go", async () => {
  const { slack, system } = await withSlack({ gateways: 2 });
  const context = await system.as("gateway");
  const api = createApi(context);
  const url = "https://prometheus.example/graph";
  const origin = create(OriginSchema, { source: "alertmanager", incident: "i-1", title: "DiskFull", url });
  const investigate = (id) =>
    api.createRun(
      { dispatch: parseDispatch(Buffer.from(JSON.stringify(dispatch("solo", id)))) },
      { name: "alertmanager", origin },
    );
  await Promise.all(["a", "b", "c", "d"].map(investigate));
  await until(() => slack.saying("runs show").length === 4);
  expect(slack.threads().map(({ text }) => text)).toEqual(["DiskFull"]);
  expect(partsOf(slack.threads()[0].blocks)).toContainEqual({ type: "link", url });
  expect(slack.messages).toHaveLength(8);

  const stale = addresses.delivery(`slack.${CHANNEL}.stale`);
  await context.store.push(stale, SlackRecordSchema, create(SlackRecordSchema, { runId: "gone" }));
  await system.restart("gateway");
  await until(async () => !(await context.store.last(stale, SlackRecordSchema)));
  await investigate("e");
  await slack.said("runs show e");
  expect(slack.threads()).toHaveLength(1);
}, 90_000);

test("an applied proposal stays in its thread", async () => {
  const { slack, system, start } = await withSlack({ parts: { solo: [calls(fix)] } });
  await start("one", { mode: "propose" });
  await slack.said("watchbill apply 'one~1-0'");
  await system.http("POST", "/v1/actions/one~1-0/apply");
  await slack.click(await slack.said("asks to run bash"), "UANA", "approve");
  await slack.said("runs show apply-");
  expect(slack.threads()).toHaveLength(1);
  expect(linesOf(system.workspace, "ledger")).toEqual(["x"]);
});

test("a reply answers, steers or continues, once, though both gateways get it", async () => {
  const thinking = held(calls(call("read", { path: "notes" })));
  const { slack, system, start, runs, told } = await withSlack({
    ...{ agents: { solo: { tools: ["ask_user", "read"] } }, files: { notes: "x" }, gateways: 2 },
    parts: { solo: [calls(call("ask_user", { question: "Which cluster?" })), thinking] },
  });
  await start("one");
  await slack.said("Which cluster?");
  const [thread] = slack.threads();
  async function everywhere(user, text) {
    const event = slack.replyOf(thread, user, text);
    await Promise.all(
      slack.sockets.map((socket, attempt) => slack.send("events_api", event, { socket, attempt })),
    );
    await slack.deliver(event);
    return event;
  }
  const timesHeard = (words) => JSON.stringify(system.model.requests.at(-1).body).split(words).length - 1;

  const answer = await everywhere("UANA", "the &lt;blue&gt; one");
  await thinking.reached;
  const steering = await everywhere("UBEN", "look at <http://db.example|db.example>");
  await told("UBEN", "next turn");
  thinking.release();
  await slack.said("runs show one");
  expect([timesHeard("the <blue> one") > 0, timesHeard("ben: look at db.example")]).toEqual([true, 1]);

  // As if the gateways had died between storing each reply and recording that they had.
  const { store } = await system.as("gateway");
  for (const event of [answer, steering]) {
    const address = addresses.delivery(`slack.${CHANNEL}.reply.${event.event.ts}`);
    const { seq, value } = await store.last(address, SlackRecordSchema);
    await store.append(address, SlackRecordSchema, {
      value: { ...value, done: false, leaseMs: 0 },
      afterSeq: seq,
    });
    await slack.deliver(event);
  }
  expect(await runs()).toHaveLength(1);

  await everywhere("UANA", "Why was that?");
  await slack.said("runs show slack-");
  const [next, ...earlier] = await runs();
  expect(earlier).toHaveLength(1);
  expect(next).toMatchObject({ followUp: "one", requester: "ana" });
  expect(timesHeard("Why was that?")).toBe(1);

  await slack.reply(thread, "UBEN", "And then?");
  await until(() => slack.saying("runs show slack-").length === 2);
  expect((await runs())[0].followUp).toBe(next.id);
  expect(slack.threads()).toEqual([thread]);
});

test("chatter, bots, edits and strangers start nothing", async () => {
  const channels = [{ id: CHANNEL }, { id: "C222", replies: "mention" }];
  const { slack, start, runs, told } = await withSlack({ config: { channels, followUpMinutes: 0 } });
  await start("one");
  await until(() => slack.saying("runs show one").length === 2);
  const [plain, quiet] = channels.map(({ id }) => slack.threads().find(({ channel }) => channel === id));
  const ask = `<@${APP_USER}> go on`;
  for (const [thread, user, text, more] of [
    [plain, "UANA", "<@UBEN> can you look?"],
    [plain, "UANA", "// lunch"],
    [plain, "UANA", ask, { bot_id: "B222" }],
    [plain, "UANA", ask, { subtype: "message_changed" }],
    [plain, "UANA", ask, { thread_ts: "1.000001" }],
    [plain, "UANA", ask, { thread_ts: undefined }],
    [plain, "UANA", "go on", { team: "T999" }],
    [plain, "UWHO", "go on"],
    [plain, "UVIC", "go on"],
    [quiet, "UANA", "go on"],
  ])
    await slack.reply(thread, user, text, more);
  await slack.deliver({ type: "event_callback", event: 7 });

  await slack.reply(plain, "UWHO", ask);
  await told("UWHO", "add UWHO to slack.users");
  await slack.reply(plain, "UVIC", ask);
  await told("UVIC", "dispatcher");
  await slack.reply(plain, "UBEN", "thanks");
  await told("UBEN", "Mention this app");
  expect(slack.whispers).toHaveLength(3);
  expect(await runs()).toHaveLength(1);

  await slack.reply(quiet, "UANA", ask);
  expect((await runs())[0]).toMatchObject({ followUp: "one", title: "go on" });
});

test("a missing token stops the gateway, which names the variable", async () => {
  const slack = { workspace: TEAM, apiUrl: (await startSlack()).apiUrl, channels: [{ id: CHANNEL }] };
  await expect(deploy({ settings: { slack }, services: ["gateway"] })).rejects.toThrow("Set SLACK_BOT_TOKEN");
});
