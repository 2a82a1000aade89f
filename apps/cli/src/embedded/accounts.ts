import { createHmac } from "node:crypto";
import { ROLL_CALL, STREAM_NAMES } from "@watchbill/platform";
import {
  addresses,
  CATALOG_CHANGED,
  inboxPrefix,
  publicSubjects,
  queues,
  rpcSubject,
  SERVICES,
  type ServiceName,
  SHARDS,
  streams,
} from "@watchbill/protocol";

export type User = ServiceName | "caller" | "admin";

const trees = Array.from({ length: SHARDS }, (_, shard) => streams.tree(shard));
const api = (verb: string, names: string[]): string[] => names.map((name) => `$JS.API.${verb}.${name}`);
const records = (...kinds: string[]): string[] => kinds.map((kind) => `wb.tree.*.*.${kind}.*`);
const replyTo = (...services: ServiceName[]): string[] => services.map((name) => `${inboxPrefix(name)}.>`);
const rpc = (service: string): string => rpcSubject(service, "*", "*");
const results = [publicSubjects.result("*"), publicSubjects.rejected("*"), publicSubjects.events("*", "*")];

/** What the gateway reads through consumers, for its lists and its deliveries. */
const FOLLOWED = (
  ["started", "finished", "approvals", "questions", "freezes", "incidents", "deliveries"] as const
).map((name) => streams[name]);

const EVERY_SERVICE = [
  "$JS.API.INFO",
  "$JS.API.STREAM.LIST",
  ...api("STREAM.CREATE", STREAM_NAMES),
  ...api("STREAM.MSG.GET", [streams.definitions]),
];

/** Each service may write only its own kinds of record, and only the gate can have the runner run a call. */
const RIGHTS: Record<ServiceName, { publish: string[]; subscribe: string[] }> = {
  registry: {
    publish: [
      "wb.definition.>",
      rpcSubject("RunnerService", "Discover", "any"),
      rpcSubject("OperatorService", "DescribeAgents", "any"),
    ],
    subscribe: [],
  },
  operator: {
    publish: [
      ...records("run", "content"),
      ...[queues.work, queues.urgent, queues.timers, addresses.rejections].map(({ subject }) => subject),
      ...[addresses.started("*"), addresses.finished("*"), addresses.question("*")].map(
        ({ subject }) => subject,
      ),
      ...results,
      rpc("GateService"),
      rpc("OperatorService"),
      ...replyTo("operator", "registry"),
      ...api("STREAM.MSG.GET", [...trees, streams.started, streams.finished]),
      ...api("STREAM.PURGE", [...trees, streams.started, streams.finished]),
      ...[streams.intake, streams.work, streams.timers].flatMap((name) =>
        ["CREATE", "INFO", "MSG.NEXT"].map((verb) => `$JS.API.CONSUMER.${verb}.${name}.>`),
      ),
      "$JS.ACK.>",
    ],
    subscribe: [rpc("OperatorService")],
  },
  "hook-gate": {
    publish: [
      ...records("receipt", "decision"),
      addresses.approval("*").subject,
      addresses.rateWindow("*").subject,
      rpc("RunnerService"),
      ...replyTo("operator"),
      ...api("STREAM.MSG.GET", [...trees, streams.approvals, streams.rates, streams.freezes]),
      ...api("STREAM.PURGE", [streams.approvals]),
    ],
    subscribe: [rpc("GateService")],
  },
  "tool-runner": {
    publish: [
      ...records("receipt"),
      rpc("RunnerService"),
      ...replyTo("hook-gate", "tool-runner", "registry"),
      ...api("STREAM.MSG.GET", trees),
    ],
    subscribe: [rpc("RunnerService")],
  },
  gateway: {
    publish: [
      ...records("run", "content", "vote", "decision", "cancel"),
      ...[queues.intake, queues.work, queues.urgent, addresses.rejections, addresses.started("*")].map(
        ({ subject }) => subject,
      ),
      publicSubjects.events("*", "*"),
      addresses.freezes.subject,
      addresses.incident(">").subject,
      addresses.delivery(">").subject,
      // Answers to callers, whose inboxes the server renames at the border between accounts.
      "_R_.>",
      ...api("STREAM.MSG.GET", [...trees, ...FOLLOWED, streams.rejections]),
      ...api("STREAM.INFO", [...FOLLOWED, streams.rejections]),
      // For the metrics of the queues. It cannot take their messages.
      ...[streams.intake, streams.work].flatMap((name) => [
        ...["STREAM.INFO", "STREAM.MSG.GET"].flatMap((verb) => api(verb, [name])),
        `$JS.API.CONSUMER.INFO.${name}.*`,
      ]),
      ...api("STREAM.PURGE", [streams.incidents, streams.deliveries]),
      ...trees.flatMap((name) =>
        ["CREATE", "MSG.NEXT", "DELETE"].map((verb) => `$JS.API.CONSUMER.${verb}.${name}.>`),
      ),
      ...FOLLOWED.flatMap((name) => [
        ...api("CONSUMER.LIST", [name]),
        ...["CREATE", "INFO", "MSG.NEXT", "DELETE"].map((verb) => `$JS.API.CONSUMER.${verb}.${name}.>`),
        `$JS.ACK.${name}.>`,
        // From 2.11 on, the subject may name a domain and an account first.
        `$JS.ACK.*.*.${name}.>`,
      ]),
    ],
    subscribe: [publicSubjects.run, ...results],
  },
};

/** For `backup`, `restore`, `storage` and `doctor`. No service is given this login. */
const ADMIN = {
  publish: ["$JS.API.>", "wb.>", publicSubjects.dispatch],
  subscribe: [`${inboxPrefix("admin")}.>`],
};

export function passwordOf(user: User, secret: string): string {
  return createHmac("sha256", secret).update(user).digest("hex");
}

/**
 * Callers get an account of their own. NATS does not check reply subjects, so in a shared one a caller
 * could aim the acknowledgement of its dispatch at the JetStream API and purge a journal.
 */
export function accounts({ secret, storageBytes }: { secret: string; storageBytes: number }): object {
  const login = (user: User): object => ({ user, password: passwordOf(user, secret) });
  const requests = [publicSubjects.dispatch, publicSubjects.run];
  return {
    WATCHBILL: {
      jetstream: { max_file: storageBytes, max_mem: 0 },
      users: [
        ...SERVICES.map((name) => ({
          ...login(name),
          permissions: {
            publish: [...EVERY_SERVICE, ROLL_CALL.answer(name), ...RIGHTS[name].publish],
            subscribe: [
              `${inboxPrefix(name)}.>`,
              CATALOG_CHANGED,
              ROLL_CALL.question,
              ...RIGHTS[name].subscribe,
            ],
          },
        })),
        { ...login("admin"), permissions: ADMIN },
      ],
      exports: [
        { service: publicSubjects.dispatch },
        // The answer is the result, which may wait a day for a person.
        { service: publicSubjects.run, response_threshold: "48h" },
        ...results.map((stream) => ({ stream })),
      ],
    },
    CALLERS: {
      users: [{ ...login("caller"), permissions: { publish: requests } }],
      imports: [
        ...requests.map((subject) => ({ service: { account: "WATCHBILL", subject } })),
        ...results.map((subject) => ({ stream: { account: "WATCHBILL", subject } })),
      ],
    },
  };
}
