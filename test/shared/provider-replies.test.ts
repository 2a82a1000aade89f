import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { create } from "@bufbuild/protobuf";
import { ModelChoiceSchema, StopReason } from "@watchbill/protocol";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createModels } from "../../services/operator/src/models/index.ts";

const folder = new URL("../../../shared/public/provider-replies/", import.meta.url);

/** `tokens` are input, output, cache reads and cache writes. A block is its kind, or a call's name. */
const RECORDINGS = [
  { file: "anthropic-cache-usage.jsonl", blocks: ["text"], tokens: [9632, 198, 6289, 3337] },
  {
    file: "anthropic-parallel-tools.json",
    blocks: ["text", ...Array(4).fill("retrieve_entity_info")],
    keys: ["name", "name", "name", "name"],
    tokens: [423, 202, 0, 0],
  },
  {
    file: "anthropic-redacted-thinking.sse",
    blocks: ["reasoning", "reasoning", "text"],
    tokens: [92, 189, 0, 0],
  },
  { file: "anthropic-refusal.jsonl", blocks: [], tokens: [18, 5, 0, 0], stop: StopReason.REFUSED },
  {
    file: "anthropic-server-and-client-tool.sse",
    blocks: ["text", "text", "get_exchange_rate"],
    keys: ["from_currency", "to_currency"],
    tokens: [1591, 175, 0, 0],
  },
  {
    file: "anthropic-text-then-tool.jsonl",
    blocks: ["text", "json"],
    keys: ["elements"],
    tokens: [849, 47, 0, 0],
  },
  { file: "anthropic-thinking-signature.jsonl", blocks: ["reasoning", "text"], tokens: [69, 53, 0, 0] },
  { file: "anthropic-tool-no-args.jsonl", blocks: ["text", "updateIssueList"], tokens: [565, 48, 0, 0] },
  {
    file: "deepseek-reasoning-tool.jsonl",
    blocks: ["reasoning", "weather"],
    keys: ["location"],
    tokens: [339, 83, 320, 0],
  },
  {
    file: "deepseek-responses-tool.sse",
    blocks: ["reasoning", "get_temperature"],
    keys: ["city"],
    tokens: [366, 59, 256, 0],
  },
  {
    file: "ollama-tool-call.json",
    blocks: ["reasoning", "final_result"],
    keys: ["city", "country"],
    tokens: [206, 194, 0, 0],
  },
  {
    file: "openai-chat-parallel-tools.sse",
    blocks: ["get_country", "get_product_name"],
    tokens: [364, 40, 0, 0],
  },
  { file: "openai-chat-text.sse", blocks: ["text"], tokens: [78, 9, 0, 0] },
  {
    file: "openai-chat-tool-fragments.sse",
    blocks: ["get_capital"],
    keys: ["country"],
    tokens: [53, 15, 0, 0],
  },
  {
    file: "openai-responses-quota-error.jsonl",
    fails: { retryable: false, message: expect.stringContaining("Add credit") },
  },
  {
    file: "openai-responses-reasoning-tool.sse",
    blocks: ["reasoning", "text", "get_capital"],
    keys: ["country"],
    tokens: [63, 69, 0, 0],
  },
];

function onTheWire(file: string, recorded: string): string {
  if (!file.endsWith(".jsonl")) return recorded;
  const lines = recorded.trim().split("\n");
  if (/anthropic|responses/.test(file))
    return lines.map((line) => `event: ${JSON.parse(line).type}\ndata: ${line}\n\n`).join("");
  return [...lines, "[DONE]"].map((line) => `data: ${line}\n\n`).join("");
}

/** Every string that the recording holds under these names, joined: an oracle that knows no format. */
function joined(recorded: string, names: string): string {
  const strings = recorded.matchAll(new RegExp(`"(?:${names})": ?("(?:[^"\\\\]|\\\\.)*")`, "g"));
  return [...strings].map((match) => JSON.parse(match[1])).join("");
}

/** Text in which each call's arguments stand whole. A call without any streams nothing. */
function argumentsIn(file: string, recorded: string): string {
  const whole = file.endsWith(".json") ? JSON.stringify(JSON.parse(recorded)) : "{}";
  return whole + joined(recorded, "partial_json|arguments");
}

test("every recording is listed", () => {
  const files = readdirSync(folder).filter((file) => !/^(INDEX|LICENSE)\./.test(file));
  expect(files.sort()).toEqual(RECORDINGS.map(({ file }) => file));
});

test.each(RECORDINGS)(
  "$file, however it is split",
  async ({ file, blocks, keys = [], tokens, stop, fails }) => {
    const recorded = readFileSync(new URL(file, folder), "utf8");
    const bytes = Buffer.from(onTheWire(file, recorded));
    let sizes: number[] = [];
    // Each write is an HTTP chunk of its own, which reaches the client's parser by itself.
    const server = createServer((_, response) => {
      response.writeHead(200, {
        "content-type": file.endsWith(".json") ? "application/json" : "text/event-stream",
      });
      for (let at = 0, turn = 0; at < bytes.length; turn++) {
        const end = at + sizes[turn % sizes.length];
        response.write(bytes.subarray(at, end));
        at = end;
      }
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const models = createModels({ env: {}, endpoints: [], prices: {} });
    const model = create(ModelChoiceSchema, {
      provider: file.includes("-responses-")
        ? "openai"
        : file.split("-")[0].replace("openai", "openai-compatible"),
      id: "recorded",
      baseUrl: `http://127.0.0.1:${server.address().port}`,
    });

    const splits = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
    const property = fc.asyncProperty(splits, async (split) => {
      sizes = split;
      let streamed = "";
      const { signal } = new AbortController();
      const onText = (delta: string) => (streamed += delta);
      const asked = models.ask({
        model,
        system: "",
        tools: [],
        messages: [],
        outputTokensMax: 1,
        signal,
        onText,
      });
      if (fails) return void (await expect(asked).rejects.toMatchObject(fails));
      const reply = await asked;
      const all = (name: string) =>
        reply.blocks.filter(({ kind }) => kind.case === name).map(({ kind }) => kind.value);
      const reasoning = (field: string) =>
        all("reasoning")
          .map((value) => value[field])
          .join("");
      const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = reply.usage;

      expect(reply.stop).toBe(stop ?? StopReason.COMPLETE);
      expect(reply.blocks.map(({ kind }) => kind.value.name ?? kind.case)).toEqual(blocks);
      expect(all("toolUse").flatMap((call) => Object.keys(JSON.parse(call.arguments)))).toEqual(keys);
      for (const call of all("toolUse")) expect(argumentsIn(file, recorded)).toContain(call.arguments);
      expect([inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens]).toEqual(tokens);
      if (model.provider === "openai") {
        const events = [...recorded.matchAll(/^data: (.+)$/gm)].map((match) => JSON.parse(match[1]));
        const { status: _, ...item } = events.find(({ type }) => type === "response.output_item.done").item;
        const text = events.find(({ type }) => type === "response.output_text.done")?.text ?? "";
        expect([JSON.parse(reasoning("redacted")), all("text").join(""), streamed]).toEqual([
          item,
          text,
          text,
        ]);
        return;
      }
      expect(all("text").join("")).toBe(joined(recorded, "text|content"));
      expect(streamed).toBe(joined(recorded, "text|content"));
      expect(reasoning("text")).toBe(joined(recorded, "thinking|reasoning|reasoning_content"));
      expect(reasoning("redacted")).toBe(joined(recorded, "data"));
      if (model.provider === "anthropic") expect(reasoning("signature")).toBe(joined(recorded, "signature"));
    });
    // Single bytes split every character that has several.
    await fc.assert(property, { seed: 2, numRuns: 15, examples: [[[1]], [[bytes.length]]] });
  },
);
