import { BinaryReader } from "@bufbuild/protobuf/wire";

function fields(message: Uint8Array, wanted: number): Uint8Array[] {
  const found: Uint8Array[] = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len; ) {
    const [number, wireType] = reader.tag();
    if (number === wanted) found.push(reader.bytes());
    else reader.skip(wireType, number);
  }
  return found;
}

/** Counts resource_spans.scope_spans.spans in an OTLP export, without the cost of decoding them. */
export function countSpans(request: Uint8Array): number {
  return fields(request, 1)
    .flatMap((resource) => fields(resource, 2))
    .flatMap((scope) => fields(scope, 2)).length;
}
