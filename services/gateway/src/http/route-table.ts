import { type DescField, type DescMethod, getOption, type JsonObject } from "@bufbuild/protobuf";
import { GatewayService, http } from "@watchbill/protocol";

export interface Route {
  rpc: DescMethod;
  verb: "GET" | "POST";
  /** With fields in braces. */
  path: string;
  status: number;
  /** The one field of the response that is sent in its place. */
  only?: DescField;
  fixed: JsonObject;
  defaults: JsonObject;
  inPath: DescField[];
  /** What the caller may give in the query, or in the body of a POST. A dispatch is a body by itself. */
  free: DescField[];
}

export const ROUTES: Route[] = GatewayService.methods.flatMap((rpc) =>
  getOption(rpc, http).map((option): Route => {
    const path = option.get || option.post;
    const fixed = JSON.parse(option.fixed || "{}");
    const inPath = rpc.input.fields.filter(({ jsonName }) => path.includes(`{${jsonName}}`));
    return {
      rpc,
      verb: option.get ? "GET" : "POST",
      path,
      status: option.status || 200,
      only: rpc.output.fields.find(({ name }) => name === option.only),
      fixed,
      defaults: JSON.parse(option.defaults || "{}"),
      inPath,
      free: rpc.input.fields.filter(
        (field) => !inPath.includes(field) && !(field.jsonName in fixed) && field.name !== "dispatch",
      ),
    };
  }),
);
