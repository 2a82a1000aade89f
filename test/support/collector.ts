import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { onTestFinished } from "vitest";

/** A protobuf message as lists of values, by field number. The numbers below are those of OTLP 1. */
function fields(bytes = Buffer.alloc(0)) {
  const found = {};
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
    const [number, type] = reader.tag();
    const value =
      type === WireType.Varint
        ? Number(reader.int64())
        : Buffer.from(type === WireType.LengthDelimited ? reader.bytes() : reader.skip(type, number));
    found[number] = [...(found[number] ?? []), value];
  }
  return found;
}

const each = (list = []) => list.map((bytes) => fields(bytes));
const hex = (list) => list?.[0].toString("hex") || undefined;
const ms = ([bytes]) => Number(bytes.readBigUInt64LE() / 1_000_000n);

function anyValue({ 1: text, 2: flag, 3: whole, 4: real, 5: list }) {
  if (list) return each(fields(list[0])[1]).map(anyValue);
  return text?.[0].toString() ?? whole?.[0] ?? real?.[0].readDoubleLE() ?? Boolean(flag?.[0]);
}

const attributesOf = (list) =>
  Object.fromEntries(
    each(list).map(({ 1: key, 2: value }) => [key[0].toString(), anyValue(fields(value[0]))]),
  );

function decode(request) {
  return each(fields(request)[1]).flatMap(({ 1: described, 2: scopes }) => {
    const resource = attributesOf(fields(described[0])[1]);
    return each(scopes)
      .flatMap((scope) => each(scope[2]))
      .map((span) => ({
        ...{ traceId: hex(span[1]), id: hex(span[2]), parent: hex(span[4]), name: span[5][0].toString() },
        ...{ startMs: ms(span[7]), endMs: ms(span[8]), attributes: attributesOf(span[9]), resource },
        links: each(span[13]).map((link) => hex(link[2])),
      }));
  });
}

/** Takes OTLP traces as protobuf over HTTP. While `hangs` is set it takes nothing, and never answers. */
export async function startCollector() {
  const collector = { spans: [], headers: [], hangs: false, ignored: 0 };
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body || request.url !== "/v1/traces") return response.end();
    if (collector.hangs) return collector.ignored++;
    collector.headers.push(request.headers);
    collector.spans.push(...decode(body));
    return response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const env = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `http://127.0.0.1:${server.address().port}/v1/traces` };
  return Object.assign(collector, { stop, env });
}

export async function startGrpcCollector() {
  const spans = [];
  const server = new Server();
  const take = ({ request }, answer) => {
    spans.push(...decode(request));
    answer(null, Buffer.alloc(0));
  };
  const raw = (bytes) => bytes;
  server.register("/opentelemetry.proto.collector.trace.v1.TraceService/Export", take, raw, raw, "unary");
  const port = await new Promise((resolve) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );
  onTestFinished(() => server.forceShutdown());
  const env = {
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `http://127.0.0.1:${port}`,
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "grpc",
  };
  return { spans, env };
}
