import { createRegistry, type DescFile, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { status } from "@grpc/grpc-js";
import { GatewayService } from "@watchbill/protocol";
import { Health } from "@watchbill/protocol/gen/grpc/health/v1/health_pb.ts";
import {
  ServerReflection,
  type ServerReflectionRequest,
  ServerReflectionRequestSchema,
  type ServerReflectionResponseSchema,
} from "@watchbill/protocol/gen/grpc/reflection/v1/reflection_pb.ts";
import { decode, type Method } from "./call.ts";

type Answer = MessageInitShape<typeof ServerReflectionResponseSchema>["messageResponse"];

const withImports = (file: DescFile): DescFile[] => [
  ...new Set([file, ...file.dependencies.flatMap(withImports)]),
];

const SERVICES = [GatewayService, Health, ServerReflection];
const FILES = SERVICES.flatMap(({ file }) => withImports(file));
const registry = createRegistry(...FILES);
const extensionsOf = (typeName: string): DescFile["extensions"] =>
  FILES.flatMap(({ extensions }) => extensions).filter(({ extendee }) => extendee.typeName === typeName);

const NOT_FOUND: Answer = {
  case: "errorResponse",
  value: { errorCode: status.NOT_FOUND, errorMessage: "This server has no such file or symbol." },
};

function describe(file: DescFile | undefined): Answer {
  if (!file) return NOT_FOUND;
  const fileDescriptorProto = withImports(file).map(({ proto }) =>
    toBinary(FileDescriptorProtoSchema, proto),
  );
  return { case: "fileDescriptorResponse", value: { fileDescriptorProto } };
}

/** The registry knows types, so a method or a field is found through the one that it belongs to. */
function fileOf(symbol: string): DescFile | undefined {
  const dot = symbol.lastIndexOf(".");
  const owner = registry.get(symbol.slice(0, dot));
  const members = owner?.kind === "service" ? owner.methods : owner?.kind === "message" ? owner.fields : [];
  return members.some(({ name }) => name === symbol.slice(dot + 1))
    ? owner?.file
    : registry.get(symbol)?.file;
}

function reflect({ messageRequest: asked }: ServerReflectionRequest): Answer {
  switch (asked.case) {
    case "listServices":
      return {
        case: "listServicesResponse",
        value: { service: SERVICES.map(({ typeName }) => ({ name: typeName })) },
      };
    case "fileByFilename":
      return describe(FILES.find(({ proto }) => proto.name === asked.value));
    case "fileContainingSymbol":
      return describe(fileOf(asked.value));
    case "fileContainingExtension": {
      const { containingType, extensionNumber } = asked.value;
      return describe(extensionsOf(containingType).find(({ number }) => number === extensionNumber)?.file);
    }
    case "allExtensionNumbersOfType": {
      if (!registry.getMessage(asked.value)) return NOT_FOUND;
      const extensionNumber = extensionsOf(asked.value).map(({ number }) => number);
      return { case: "allExtensionNumbersResponse", value: { baseTypeName: asked.value, extensionNumber } };
    }
    default:
      return NOT_FOUND;
  }
}

export const reflectionMethods: Method[] = ["v1", "v1alpha"].map((version) => ({
  rpc: ServerReflection.method.serverReflectionInfo,
  service: `grpc.reflection.${version}.ServerReflection`,
  async *answer({ identify, requests }) {
    await identify();
    for await (const bytes of requests) {
      const originalRequest = decode(ServerReflectionRequestSchema, bytes);
      yield { validHost: originalRequest.host, originalRequest, messageResponse: reflect(originalRequest) };
    }
  },
}));
