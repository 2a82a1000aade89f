import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import type { ToolOutput } from "../../tools/tool.ts";
import { defineOperation, type Kind } from "../contract.ts";
import { endpointSchema, openEndpoint, type Reply, Unanswered } from "../endpoint.ts";

const SHOWN_HEADERS = ["content-type", "location", "link", "etag", "retry-after"];

const declarationSchema = endpointSchema.extend({
  methods: z
    .array(z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"]))
    .min(1)
    .default(["GET"]),
  effect: z.enum(["idempotent", "irreversible"]).default("irreversible"),
  description: z.string().max(4000).default(""),
});

const nameSchema = z
  .string()
  .regex(/^[\w-]{1,59}$/, "Its tools are named after it, so name it with up to 59 letters, digits, _ or -");

const header = z.string().max(256).optional();
const target = z.strictObject({
  path: z.string().max(4096).describe("What follows the base URL, such as /items/7."),
  query: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  headers: z
    .strictObject({ accept: header, "content-type": header, "if-match": header, "idempotency-key": header })
    .optional(),
});

export const http: Kind = {
  open(declaration, host) {
    const declared = declarationSchema.parse(declaration);
    const name = nameSchema.parse(host.name);
    const request = openEndpoint(declared, host);
    const about = `${declared.url}. Credentials are added for you. ${declared.description}`.trim();
    const writes = declared.methods.filter((method) => method !== "GET");

    const get = defineOperation({
      name: `${name}_get`,
      description: `GET a path under ${about}`,
      effect: Effect.READ,
      input: target,
      run: async (input, { signal }) => outputOf(await request({ ...input, signal })),
    });

    const send = defineOperation({
      name: `${name}_send`,
      description: `Send a request that changes something under ${about}`,
      effect: declared.effect === "idempotent" ? Effect.IDEMPOTENT : Effect.IRREVERSIBLE,
      input: target.extend({
        method: z.enum(writes),
        body: z.string().optional().describe("JSON, unless the content-type header says otherwise."),
      }),
      async run(input, { signal }) {
        const headers = { "content-type": input.body && "application/json", ...input.headers };
        try {
          const reply = await request({ ...input, headers, signal });
          // A server or a proxy can fail after the work is done.
          const output = { ...outputOf(reply), interrupted: reply.status >= 500 };
          // A redirect may answer a write that was done, or one that was turned away to a login page.
          const isUnclear = reply.status === 302 || reply.status === 303;
          return isUnclear ? { ...output, interrupted: true } : output;
        } catch (error) {
          if (error instanceof Unanswered) return { text: error.message, isError: true, interrupted: true };
          throw error;
        }
      },
    });

    const operations = [...(declared.methods.includes("GET") ? [get] : []), ...(writes.length ? [send] : [])];
    return { operations: async () => operations };
  },
};

function outputOf({ status, headers, text }: Reply): ToolOutput {
  const shown = SHOWN_HEADERS.filter((name) => headers[name]).map((name) => `${name}: ${headers[name]}`);
  return {
    text: [`HTTP ${status}`, ...shown, "", text].join("\n").trimEnd(),
    isError: status >= 300,
    interrupted: false,
  };
}
