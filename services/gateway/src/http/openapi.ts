import {
  createFileRegistry,
  type DescField,
  type DescFile,
  type DescMessage,
  type DescMethod,
  fromBinary,
  getOption,
  ScalarType,
} from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import {
  dispatchJsonSchema,
  EventSchema,
  FailureSchema,
  GatewayService,
  max_length,
} from "@watchbill/protocol";
import { ROUTES, type Route } from "./route-table.ts";

type Schema = Record<string, unknown>;

const WELL_KNOWN: Record<string, Schema> = {
  "google.protobuf.Struct": { type: "object" },
  "google.protobuf.Value": {},
};

const SCALARS: Partial<Record<ScalarType, Schema>> = {
  [ScalarType.STRING]: { type: "string" },
  [ScalarType.BOOL]: { type: "boolean" },
  [ScalarType.BYTES]: { type: "string", contentEncoding: "base64" },
  [ScalarType.DOUBLE]: { type: "number" },
  [ScalarType.FLOAT]: { type: "number" },
  [ScalarType.INT32]: { type: "integer" },
  [ScalarType.UINT32]: { type: "integer", minimum: 0 },
  [ScalarType.INT64]: { type: "string", format: "int64" },
  [ScalarType.UINT64]: { type: "string", format: "uint64" },
};

const within = (message: DescMessage): DescMessage[] =>
  message.typeName in WELL_KNOWN
    ? []
    : message.fields.flatMap((field) => (field.message ? [field.message, ...within(field.message)] : []));

/** Events leave out their empty fields, so nothing is required of what they can hold. */
const SPARSE = new Set([EventSchema, ...within(EventSchema)]);

const ref = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: Schema): Schema => ({ "application/json": { schema } });

/** Generated code has no comments, so they are read from a descriptor set that was built with its source. */
function commentReader(
  descriptorSet: Uint8Array,
): (of: DescField | DescMessage | DescMethod) => string | undefined {
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet));
  const at = ({ proto }: DescFile, ...path: number[]): string | undefined =>
    registry
      .getFile(proto.name)
      ?.proto.sourceCodeInfo?.location.find((location) => location.path.join() === path.join())
      ?.leadingComments.replaceAll(/\s+/g, " ")
      .trim() || undefined;
  return (of) => {
    if (of.kind === "message") return at(of.file, 4, of.file.messages.indexOf(of));
    const { file } = of.parent;
    return of.kind === "rpc"
      ? at(file, 6, file.services.indexOf(of.parent), 2, of.parent.methods.indexOf(of))
      : at(file, 4, file.messages.indexOf(of.parent), 2, of.parent.fields.indexOf(of));
  };
}

/** The description of the HTTP API, which `npm run generate` writes to schemas/openapi.json. */
export function openApi(descriptorSet: Uint8Array, version: string): object {
  const comment = commentReader(descriptorSet);
  const schemas: Record<string, Schema> = { Dispatch: dispatchJsonSchema() };

  function ofMessage(message: DescMessage): Schema {
    const { name, typeName, fields } = message;
    if (WELL_KNOWN[typeName]) return WELL_KNOWN[typeName];
    if (!schemas[name]) {
      // Claimed first, because a run holds runs.
      const schema: Schema = { type: "object", description: comment(message) };
      schemas[name] = schema;
      schema.properties = propertiesOf(fields);
      const always = fields.filter(({ presence }) => presence === FeatureSet_FieldPresence.IMPLICIT);
      schema.required = (SPARSE.has(message) ? [] : always).map(({ jsonName }) => jsonName);
    }
    return ref(name);
  }

  function ofValue(field: DescField): Schema {
    if (field.message) return ofMessage(field.message);
    if (field.enum) return { type: "string", enum: field.enum.values.map(({ name }) => name) };
    const scalar = field.scalar && SCALARS[field.scalar];
    if (!scalar) throw new Error(`${field} has a type that OpenAPI is not generated for.`);
    return {
      ...scalar,
      maxLength: getOption(field, max_length) || undefined,
      ...(field.name === "limit" && { minimum: 1 }),
    };
  }

  function ofField(field: DescField): Schema {
    if (field.fieldKind === "list") return { type: "array", items: ofValue(field) };
    return field.fieldKind === "map"
      ? { type: "object", additionalProperties: ofValue(field) }
      : ofValue(field);
  }

  function propertiesOf(fields: DescField[], defaults: Schema = {}): Schema {
    return Object.fromEntries(
      fields.map((field) => [
        field.jsonName,
        { ...ofField(field), description: comment(field), default: defaults[field.jsonName] },
      ]),
    );
  }

  function operation({ rpc, verb, path, status, only, fixed, defaults, inPath, free }: Route): Schema {
    const dispatches = rpc === GatewayService.method.createRun;
    const streams = rpc.methodKind === "server_streaming";
    const inQuery = verb === "GET" || dispatches;
    const parameter = (place: string) => (field: DescField) => ({
      name: field.jsonName,
      in: place,
      required: place === "path",
      description: comment(field),
      schema: ofField(field),
    });
    const header = (name: string): Schema => ({ name, in: "header", schema: { type: "string" } });
    const result = only ? ofField(only) : ofMessage(rpc.output);
    const fields = { type: "object", properties: propertiesOf(free, defaults), additionalProperties: false };
    return {
      operationId:
        Object.keys(fixed).length > 0 ? `${rpc.localName}_${path.split("/").at(-1)}` : rpc.localName,
      summary: comment(rpc),
      parameters: [
        ...inPath.map(parameter("path")),
        ...(inQuery ? free.map(parameter("query")) : []),
        ...(dispatches ? [header("traceparent")] : []),
        ...(streams ? [header("Last-Event-ID")] : []),
      ],
      ...(dispatches && { requestBody: { required: true, content: json(ref("Dispatch")) } }),
      ...(!inQuery && free.length > 0 && { requestBody: { content: json(fields) } }),
      responses: {
        ...(dispatches && { 200: { description: "The finished run, with `wait`.", content: json(result) } }),
        [status]: streams
          ? {
              description: "Server-sent events. Each `data` is an Event, and each `id` a cursor.",
              content: { "text/event-stream": { schema: { type: "string" }, "x-data": result } },
            }
          : { description: status === 202 ? "Accepted." : "Done.", content: json(result) },
        default: { $ref: "#/components/responses/Refusal" },
      },
    };
  }

  const paths: Record<string, Schema> = {};
  for (const route of ROUTES)
    paths[route.path] = { ...paths[route.path], [route.verb.toLowerCase()]: operation(route) };
  const refusal = { type: "object", properties: { error: ofMessage(FailureSchema) }, required: ["error"] };
  return {
    openapi: "3.1.0",
    info: { title: "Watchbill", version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: {
        Refusal: {
          description: "A refusal. Its message names the cause and the remedy.",
          headers: {
            "Retry-After": { description: "In seconds, with 429 and 503.", schema: { type: "integer" } },
          },
          content: json(refusal),
        },
      },
      schemas,
    },
  };
}
