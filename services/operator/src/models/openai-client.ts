import OpenAI from "openai";
import type { Endpoint } from "./endpoint.ts";
import { clientOptions } from "./transport.ts";

export class OpenAiClient extends OpenAI {
  constructor({ url, key }: Endpoint) {
    const baseURL = url.href.replace(/\/+$/, "") + (/\/v\d/.test(url.pathname) ? "" : "/v1");
    const unset = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
    super({ ...clientOptions, ...unset, baseURL, apiKey: key ?? "none" });
    // Set afterwards, to displace what the SDK takes from OPENAI_CUSTOM_HEADERS.
    this._options.defaultHeaders = key ? undefined : { authorization: null };
  }
}
