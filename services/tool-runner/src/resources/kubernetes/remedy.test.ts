import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { CallContext } from "../contract.ts";
import { kubernetes } from "./index.ts";

const concealed: string[] = [];

async function scaleWith(text: string): Promise<unknown> {
  const folder = mkdtempSync(join(tmpdir(), "watchbill-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const kubeconfig = join(folder, "config");
  writeFileSync(kubeconfig, text);
  const conceal = (secret: string): string => {
    concealed.push(secret);
    return secret;
  };
  const operations = await kubernetes.open({ kubeconfig }, { name: "prod", env: {}, conceal }).operations();
  return operations
    .find(({ definition }) => definition.name === "k8s_scale")
    ?.run({ namespace: "a", name: "b", replicas: 3 }, {
      callId: "1",
      signal: new AbortController().signal,
    } as CallContext)
    .catch(String);
}

// A real cluster cannot be made to lose an answer.
test.each([
  { why: "a lost answer", answers: [0], expected: expect.objectContaining({ interrupted: true }) },
  { why: "a timeout", answers: [504], expected: expect.objectContaining({ interrupted: true }) },
  { why: "a refusal", answers: [403], expected: expect.stringMatching(/^Error.*may not/s) },
  { why: "a conflict over status", answers: [409, 200], expected: expect.stringMatching(/^Scale/) },
  {
    why: "a rival change",
    answers: [409],
    rival: true,
    expected: expect.stringMatching(/^Error.*someone else/),
  },
])("a write meets $why", async ({ answers, rival, expected }) => {
  let replicas = 1;
  const server = createServer((request, response) => {
    if (rival && request.method === "PATCH") replicas = 2;
    const status = request.method === "PATCH" ? answers.shift() : 200;
    if (status)
      response.writeHead(status).end(JSON.stringify({ metadata: { name: "b" }, spec: { replicas } }));
    else response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    "insecure-skip-tls-verify": true,
  };
  const config = {
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u", user: { token: "quince" } }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  };

  expect(await scaleWith(JSON.stringify(config))).toEqual(expected);
  expect(answers).toEqual([]);
  expect(concealed).toContain("quince");
});

test("a broken kubeconfig is not quoted", async () => {
  const error = await scaleWith("users:\n  token: quince\n :[");
  expect(error).toContain("Cannot read the kubeconfig");
  expect(error).not.toContain("quince");
});
