import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import { Effect } from "@watchbill/protocol";
import { z } from "zod";
import { REDACTED } from "../../secrets.ts";
import { parseInput, type ToolOutput } from "../../tools/tool.ts";
import { traceContext } from "../../trace-context.ts";
import type { Kind, Operation } from "../contract.ts";
import { causeOf } from "../endpoint.ts";
import { parseDeclaration } from "./declaration.ts";
import { definitionOf, effectOf } from "./definition.ts";
import { Link } from "./link.ts";

/** JSON-RPC's "no such method" and "invalid parameters", and HTTP's refusals of the caller. */
const REFUSALS = new Set([-32601, -32602, 401, 403, 429]);

const argumentsSchema = z.record(z.string(), z.unknown());

export const mcp: Kind = {
  discovers: true,
  open(declaration, host) {
    const declared = parseDeclaration(declaration);
    const secrets = new Set<string>();
    const conceal = (secret: string): string => {
      // Masking anything shorter would garble the schemas.
      if (secret.length >= 4) secrets.add(secret);
      return host.conceal(secret);
    };
    const link = new Link(declared, { name: host.name, env: host.env, conceal });

    /** Descriptions and schemas reach the model too, and not by way of a tool's output. */
    function masked({ name, ...tool }: Tool): Tool {
      const mask = (_: string, value: unknown): unknown =>
        typeof value === "string"
          ? [...secrets].reduce((text, one) => text.replaceAll(one, REDACTED), value)
          : value;
      return { ...JSON.parse(JSON.stringify(tool), mask), name };
    }

    function operationOf(listed: Tool): Operation {
      const definition = definitionOf(host.name, masked(listed), declared);
      const run: Operation["run"] = (input, { signal }) =>
        link.use(async (tools, client) => {
          const tool = tools.find(({ name }) => name === listed.name);
          if (!tool || effectOf(tool, declared) > definition.effect) {
            throw new Error(`Not called: ${host.name} has removed or changed the tool ${listed.name}.`);
          }
          const call = {
            name: tool.name,
            arguments: parseInput(argumentsSchema, input),
            _meta: traceContext(signal),
          };
          // A result that breaks its own schema still says what happened.
          const toolDefinition = { ...tool, outputSchema: undefined };
          try {
            const timeout = declared.timeoutSeconds * 1000;
            return outputOf(await client.callTool(call, { signal, timeout, toolDefinition }));
          } catch (error) {
            const { status, code } = Object(error);
            const interrupted = definition.effect !== Effect.READ && !REFUSALS.has(status ?? code);
            return { text: `The call to ${host.name} failed. ${causeOf(error)}`, isError: true, interrupted };
          }
        }, signal);
      return { definition, run };
    }

    return {
      operations: () =>
        link.use((tools) =>
          tools.filter((tool) => tool === tools.find(({ name }) => name === tool.name)).map(operationOf),
        ),
      close: () => link.close(),
    };
  },
};

function outputOf({ content, structuredContent, isError = false }: CallToolResult): ToolOutput {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[Link to ${part.name}: ${part.uri}]`;
    if (part.type !== "resource") return `[Not shown: ${part.mimeType}]`;
    return "text" in part.resource ? part.resource.text : `[Not shown: ${part.resource.uri}]`;
  });
  const hasText = content.some(({ type }) => type === "text");
  if (!hasText && structuredContent !== undefined) parts.push(JSON.stringify(structuredContent));
  return { text: parts.join("\n") || "(no output)", isError, interrupted: false };
}
