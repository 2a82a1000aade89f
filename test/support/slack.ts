import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { until } from "./command.ts";

export const TEAM = "T111";
export const CHANNEL = "C111";
export const APP_USER = "UAPP";
export const slackEnv = { SLACK_BOT_TOKEN: "xoxb-mock-bot", SLACK_APP_TOKEN: "xapp-mock-app" };

const ACK_MS = 3000;
/** Slack may give fewer than were asked for. */
const PAGE = 2;

/** Every object in a message's blocks. */
export function partsOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(partsOf)];
}

export const wordsOf = ({ blocks }) =>
  partsOf(blocks)
    .flatMap(({ text }) => (typeof text === "string" ? [text] : []))
    .join("\n");
export const buttonsOf = ({ blocks }) => partsOf(blocks).filter(({ type }) => type === "button");

function problemWith({ text = "", blocks = [] }) {
  if (!text && blocks.length === 0) return "no_text";
  if (text.length > 4000) return "msg_too_long";
  if (JSON.stringify(blocks).length > 13_000) return "msg_blocks_too_long";
  const valid = {
    plain_text: (part) => part.text.length > 0 && part.text.length <= 3000,
    text: (part) => part.text.length > 0,
    date: (part) => Number.isInteger(part.timestamp) && part.format,
    link: (part) => part.url,
    button: (part) =>
      part.text.text.length <= 75 && part.value.length <= 2000 && part.action_id.length <= 255,
    actions: (part) => part.elements.length > 0 && part.elements.length <= 25,
    context: (part) => part.elements.length > 0 && part.elements.length <= 10,
  };
  const fine = blocks.length <= 50 && partsOf(blocks).every((part) => valid[part.type]?.(part) ?? true);
  return fine ? undefined : "invalid_blocks";
}

/** Slack's Web API and Socket Mode, as far as the gateway uses them. */
export async function startSlack() {
  const [messages, whispers, calls, invalid, sockets] = [[], [], [], [], []];
  const tickets = new Set();
  const awaited = new Map();
  const troubles = {};
  const limitedUntil = {};
  let count = 0;
  const nextTs = () => `${Math.floor(Date.now() / 1000)}.${String(++count).padStart(6, "0")}`;

  function page(all, { oldest = 0, cursor = 0, include_all_metadata }) {
    const since = all.filter(({ ts }) => Number(ts) > Number(oldest));
    const end = Number(cursor) + PAGE;
    const shown = ({ metadata, ...rest }) =>
      include_all_metadata === "true" || !metadata
        ? { ...rest, metadata }
        : { ...rest, metadata: { event_type: metadata.event_type } };
    return {
      messages: since.slice(Number(cursor), end).map(shown),
      has_more: end < since.length,
      response_metadata: { next_cursor: end < since.length ? String(end) : "" },
    };
  }

  const methods = {
    "apps.connections.open"() {
      const ticket = randomUUID();
      tickets.add(`/link/?ticket=${ticket}`);
      return { url: `ws://127.0.0.1:${server.address().port}/link/?ticket=${ticket}` };
    },
    "chat.postMessage"(given) {
      const message = { ...given, type: "message", ts: nextTs(), user: APP_USER, bot_id: "B111" };
      messages.push(message);
      // An app hears its own messages.
      if (sockets.length > 0) void send("events_api", eventOf(message));
      return { channel: given.channel, ts: message.ts, message };
    },
    "chat.update"(given) {
      const message = messages.find(({ ts, channel }) => ts === given.ts && channel === given.channel);
      return message ? { ts: Object.assign(message, given).ts } : { error: "message_not_found" };
    },
    "chat.postEphemeral"(given) {
      whispers.push(given);
      return { message_ts: nextTs() };
    },
    "conversations.history": (given) =>
      page(messages.filter((one) => one.channel === given.channel && !one.thread_ts).reverse(), given),
    "conversations.replies": (given) =>
      page(
        messages.filter((one) => one.channel === given.channel && [one.ts, one.thread_ts].includes(given.ts)),
        given,
      ),
  };

  function answer(method, given, authorization) {
    const token = method === "apps.connections.open" ? slackEnv.SLACK_APP_TOKEN : slackEnv.SLACK_BOT_TOKEN;
    if (authorization !== `Bearer ${token}`) return { error: "invalid_auth" };
    const error = methods[method] ? method.startsWith("chat.") && problemWith(given) : "unknown_method";
    if (!error) return methods[method](given);
    invalid.push(`${method}: ${error}`);
    return { error };
  }

  const server = createServer(async (request, response) => {
    const method = request.url.replace("/api/", "");
    const given = Object.fromEntries(new URLSearchParams(await readText(request)));
    for (const name of ["blocks", "metadata"]) if (given[name]) given[name] = JSON.parse(given[name]);
    if (slack.down) return request.socket.destroy();
    calls.push(method);
    const trouble = troubles[method]?.shift() ?? {};
    if (trouble.retryAfter) limitedUntil[method] = Date.now() + trouble.retryAfter * 1000;
    const seconds = Math.ceil(((limitedUntil[method] ?? 0) - Date.now() - 20) / 1000);
    if (seconds > 0)
      return response.writeHead(429, { "retry-after": seconds }).end('{"ok":false,"error":"ratelimited"}');
    const body = trouble.error ? trouble : answer(method, given, request.headers.authorization);
    if (trouble.hang) return;
    if (trouble.lose) return request.socket.destroy();
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ ok: !body.error, ...body }));
  });

  const links = new WebSocketServer({ server, verifyClient: ({ req }) => tickets.delete(req.url) });
  links.on("connection", (socket) => {
    sockets.push(socket);
    socket.on("close", () => sockets.splice(sockets.indexOf(socket), 1));
    socket.on("error", () => socket.terminate());
    socket.on("message", (data) => awaited.get(JSON.parse(data).envelope_id)?.(true));
    socket.send(
      JSON.stringify({ type: "hello", num_connections: sockets.length, connection_info: { app_id: "A111" } }),
    );
  });

  /** Gives whether the envelope was acknowledged in time. */
  function send(type, payload, { socket = sockets[0], attempt = 0 } = {}) {
    const envelope_id = randomUUID();
    const retry = type === "events_api" && { retry_attempt: attempt, retry_reason: attempt ? "timeout" : "" };
    socket?.send(JSON.stringify({ envelope_id, type, payload, accepts_response_payload: false, ...retry }));
    return new Promise((resolve) => {
      awaited.set(envelope_id, resolve);
      setTimeout(resolve, ACK_MS, false).unref();
    });
  }

  const eventOf = (event, team = TEAM) => ({
    ...{ type: "event_callback", team_id: team, api_app_id: "A111", event_id: `Ev${++count}` },
    authorizations: [{ team_id: team, user_id: APP_USER, is_bot: true }],
    event: { type: "message", channel_type: "channel", ts: nextTs(), ...event },
  });

  /** Sends an event again until it is acknowledged, as Slack does. */
  async function deliver(payload) {
    for (let attempt = 0; attempt <= 3; attempt++)
      if (await send("events_api", payload, { attempt, socket: sockets[attempt % sockets.length] })) return;
    throw new Error("The event was never acknowledged.");
  }

  const replyOf = (thread, user, text, { team, ...more } = {}) =>
    eventOf({ channel: thread.channel, thread_ts: thread.ts, user, text, ...more }, team);

  server.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of [...sockets]) socket.terminate();
    server.closeAllConnections();
    server.close();
    expect(invalid).toEqual([]);
  });

  const slack = {
    ...{ messages, whispers, calls, sockets, send, deliver, replyOf, down: false },
    apiUrl: `http://127.0.0.1:${server.address().port}/api/`,
    threads: () => messages.filter(({ thread_ts }) => !thread_ts),
    saying: (words) => messages.filter((message) => wordsOf(message).includes(words)),
    said: (words) => until(() => slack.saying(words)[0]),
    connected: (least = 1) => until(() => sockets.length >= least),
    /** The next calls meet these: { retryAfter }, { error }, or { lose } and { hang } after taking effect. */
    trouble: (method, ...list) => Object.assign(troubles, { [method]: list }),
    reply: (...given) => deliver(replyOf(...given)),
    click: (message, user, action_id, { team = TEAM, userTeam = team, ...options } = {}) =>
      send(
        "interactive",
        {
          type: "block_actions",
          user: { id: user, team_id: userTeam },
          team: { id: team },
          channel: { id: message.channel },
          container: {
            type: "message",
            message_ts: message.ts,
            thread_ts: message.thread_ts,
            channel_id: message.channel,
          },
          actions: [{ type: "button", action_id, value: buttonsOf(message)[0].value, action_ts: nextTs() }],
        },
        options,
      ),
    disconnect(reason) {
      for (const socket of sockets) socket.send(JSON.stringify({ type: "disconnect", reason }));
    },
  };
  return slack;
}
