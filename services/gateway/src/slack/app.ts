import { every, type Running } from "@watchbill/platform";
import { Fault } from "@watchbill/protocol";
import type { GatewayContext } from "../context.ts";
import type { Destination } from "../deliveries/contract.ts";
import { grantsOfGroups } from "../identity/groups.ts";
import type { SlackContext, SlackSettings } from "./context.ts";
import { receive } from "./inbound.ts";
import { announce } from "./notices.ts";
import { sweep } from "./records.ts";
import { listen } from "./socket.ts";
import { createWeb } from "./web.ts";

const SWEEP_MS = 6 * 3_600_000;

function tokenIn({ env }: GatewayContext, variable: string, kind: string, prefix: string): string {
  const token = env[variable]?.trim() ?? "";
  if (token.startsWith(prefix) && /^[\w.-]+$/.test(token)) return token;
  throw new Fault(
    "INVALID_SETTINGS",
    `Set ${variable} to the Slack app's ${kind}, which starts with ${prefix}.`,
  );
}

export function startApp(
  gateway: GatewayContext,
  slack: SlackSettings,
): Running & { destinations: Destination[] } {
  const botToken = tokenIn(gateway, slack.botTokenVariable, "bot token", "xoxb-");
  const appToken = tokenIn(gateway, slack.appTokenVariable, "app-level token", "xapp-");
  const people = new Map(
    slack.users.map(({ id, roles, ...person }) => [
      id,
      { ...person, grants: [...roles, ...grantsOfGroups(gateway.settings, person.groups)] },
    ]),
  );
  const context: SlackContext = { ...gateway, slack, people, web: createWeb(slack.apiUrl, botToken) };
  const parts = [
    listen(context, appToken, (payload, acknowledge) => receive(context, payload, acknowledge)),
    every(SWEEP_MS, context.log, (signal) => sweep(context, signal)),
  ];
  return {
    destinations: slack.channels.map(({ id, match }) => ({
      name: `slack-${id}`,
      types: ["run.started", "run.finished", "approval.requested", "question.asked"],
      match,
      deliver: (notice, signal) => announce({ ...context, channel: id, signal }, notice),
    })),
    async stop() {
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}
