import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Entry, EntrySchema } from "@watchbill/protocol";

export type EntryInit = NonNullable<MessageInitShape<typeof EntrySchema>["kind"]>;

export function entry(kind: EntryInit): Entry {
  return create(EntrySchema, { kind });
}
