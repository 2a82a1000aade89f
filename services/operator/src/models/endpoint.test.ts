import { create } from "@bufbuild/protobuf";
import { ModelChoiceSchema } from "@watchbill/protocol";
import { expect, test } from "vitest";
import { resolveEndpoint } from "./endpoint.ts";

const keys = {
  ANTHROPIC_API_KEY: "usual",
  ANTHROPIC_API_KEY_OPS: "ops",
  GATEWAY_KEY: "bound",
  NATS_TOKEN: "other",
};
const gateway = { provider: "anthropic", baseUrl: "https://gateway.test/a" };
const bound = { ...gateway, apiKeyVariable: "GATEWAY_KEY" };
const own = "https://api.anthropic.com/";

function resolve({ model = {}, env = {}, endpoints = [] }) {
  const choice = create(ModelChoiceSchema, { provider: "anthropic", id: "claude-sonnet-5-6", ...model });
  return resolveEndpoint(choice, { env: { ...keys, ...env }, endpoints });
}

test.each([
  { why: "the provider's own by default", url: own, key: "usual" },
  {
    why: "the variable over that",
    env: { ANTHROPIC_BASE_URL: "https://env.test" },
    url: "https://env.test/",
    key: "usual",
  },
  {
    why: "an endpoint over the variable",
    env: { ANTHROPIC_BASE_URL: "https://env.test" },
    endpoints: [gateway],
    url: gateway.baseUrl,
    key: "usual",
  },
  {
    why: "the model's over an endpoint",
    model: { baseUrl: own },
    endpoints: [bound],
    url: own,
    key: "usual",
  },
  { why: "an endpoint's bound key", endpoints: [bound], url: gateway.baseUrl, key: "bound" },
  {
    why: "the key of the closest endpoint on an origin",
    model: { baseUrl: "https://gateway.test/b/v1" },
    endpoints: [gateway, { ...bound, baseUrl: "https://gateway.test/b" }],
    url: "https://gateway.test/b/v1",
    key: "bound",
  },
  {
    why: "a key with the usual prefix",
    model: { apiKeyVariable: "ANTHROPIC_API_KEY_OPS" },
    url: own,
    key: "ops",
  },
  { why: "no key for unlisted loopback", model: { baseUrl: "http://[::1]:81" }, url: "http://[::1]:81/" },
  {
    why: "a gateway that needs no key",
    env: { ANTHROPIC_API_KEY: "" },
    endpoints: [gateway],
    url: gateway.baseUrl,
  },
  {
    why: "an old id behind a gateway",
    model: { id: "claude-3-haiku" },
    endpoints: [gateway],
    url: gateway.baseUrl,
    key: "usual",
  },
  { why: "Ollama's own, keyless", model: { provider: "ollama" }, url: "http://127.0.0.1:11434/" },
  {
    why: "a bare OLLAMA_HOST",
    model: { provider: "ollama" },
    env: { OLLAMA_HOST: "gpu.test" },
    url: "http://gpu.test:11434/",
  },
  {
    why: "OLLAMA_HOST with a port",
    model: { provider: "ollama" },
    env: { OLLAMA_HOST: "gpu.test:81" },
    url: "http://gpu.test:81/",
  },
])("uses $why", (row) => {
  const { url, key } = resolve(row);
  expect({ url: url.href, key }).toEqual({ url: row.url, key: row.key });
});

test.each([
  { why: "an unknown provider", model: { provider: "constructor" }, says: "Use one of anthropic" },
  { why: "an unlisted origin", model: { baseUrl: "https://else.test" }, says: "List it" },
  {
    why: "a name that only looks like loopback",
    model: { baseUrl: "http://127.0.0.1.else.test" },
    says: "List it",
  },
  { why: "the provider's host without TLS", model: { baseUrl: "http://api.anthropic.com" }, says: "List it" },
  {
    why: "another provider's endpoint",
    model: { provider: "deepseek", baseUrl: gateway.baseUrl },
    endpoints: [gateway],
    says: "List it",
  },
  {
    why: "a password in a URL",
    env: { ANTHROPIC_BASE_URL: "https://me:pw@env.test" },
    says: /^ANTHROPIC_BASE_URL is not a plain/,
  },
  { why: "a URL without a scheme", model: { baseUrl: "localhost:81" }, says: "not a plain" },
  { why: "an unrelated secret", model: { apiKeyVariable: "NATS_TOKEN" }, says: "may not be sent" },
  {
    why: "a key bound to another origin",
    model: { baseUrl: own, apiKeyVariable: "GATEWAY_KEY" },
    endpoints: [bound],
    says: "may not be sent",
  },
  {
    why: "a prefixed key bound to another origin",
    model: { baseUrl: own, apiKeyVariable: "ANTHROPIC_API_KEY_OPS" },
    endpoints: [{ ...gateway, apiKeyVariable: "ANTHROPIC_API_KEY_OPS" }],
    says: "may not be sent",
  },
  { why: "a missing key", env: { ANTHROPIC_API_KEY: " " }, says: "Set ANTHROPIC_API_KEY" },
  {
    why: "a missing bound key",
    env: { GATEWAY_KEY: undefined },
    endpoints: [bound],
    says: "Set GATEWAY_KEY",
  },
  { why: "a key of two lines", env: { ANTHROPIC_API_KEY: "one\ntwo" }, says: "the key alone" },
  { why: "a retired Claude", model: { id: "claude-3-5-sonnet-20241022" }, says: "such as claude-sonnet-5-5" },
  {
    why: "a retired DeepSeek",
    model: { provider: "deepseek", id: "deepseek-coder" },
    says: "such as deepseek-flash",
  },
])("refuses $why", (row) => {
  expect(() => resolve(row)).toThrow(row.says);
});
