import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { connect, nkeys } from "@nats-io/transport-node";
import { connectionOptions } from "@watchbill/platform";
import { expect, onTestFinished, test } from "vitest";
import { spawnNats } from "../apps/cli/src/embedded/nats-process.ts";
import { start, until, watchbill } from "./support/command.ts";
import { dispatch } from "./support/deployment.ts";
import { scratch, space, writeFiles } from "./support/folders.ts";
import { grpcClient } from "./support/grpc.ts";
import { call, calls, plays, startModel } from "./support/model.ts";

const tls = { certFile: "own.pem", keyFile: "own.key" };

/** A folder with a private CA, and a certificate from it that `issue` replaces. */
function authority(files) {
  const cwd = scratch(files);
  const make = (name, more = "") => {
    const line = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync("openssl", `${line} ${more}`.trim().split(" "), { cwd, stdio: "pipe" });
    return readFileSync(join(cwd, `${name}.pem`));
  };
  const ca = make("ca");
  const issue = () =>
    make(
      "own",
      "-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
    );
  issue();
  return { cwd, ca, issue };
}

test("up has TLS on every port, takes a renewed certificate, and serves each command from afar", async () => {
  const { cwd, ca, issue } = authority({ "watchbill.yaml": JSON.stringify({ gateway: { tls } }) });
  writeFiles(join(cwd, "spaces"), space({ agents: { solo: {}, fixer: {} } }));
  const model = await startModel(plays({ fixer: [calls(call("bash", { command: "touch x" }))] }));
  const up = start(["up", "--port", "0", "--json", "--model", "ollama/scripted", "--base-url", model.url], {
    cwd,
  });
  await until(() => up.stdout.endsWith("\n") || up.child.exitCode !== null);
  const { httpUrl, grpcAddress, natsUrl, token } = JSON.parse(up.stdout || up.stderr);
  const named = (address) => address.replace("127.0.0.1", "localhost");
  expect([httpUrl, natsUrl].map((url) => new URL(url).protocol)).toEqual(["https:", "tls:"]);

  const { raw } = new X509Certificate(issue());
  await until(() => up.stderr.includes("the certificate is renewed"));
  for (const address of [new URL(httpUrl).host, grpcAddress]) {
    const socket = connectTls({
      host: "127.0.0.1",
      port: Number(address.split(":")[1]),
      servername: "localhost",
      ca,
    });
    await once(socket, "secureConnect");
    expect(socket.getPeerCertificate().raw).toEqual(raw);
    socket.destroy();
  }
  expect((await grpcClient(named(grpcAddress), { token, ca }).call("listAgents")).agents).toHaveLength(2);
  const nats = await connect({ ...connectionOptions(named(natsUrl)), tls: { ca: String(ca) } });
  onTestFinished(() => nats.close());
  expect(nats.info.tls_required).toBe(true);
  await nats.request("watchbill.run", JSON.stringify(dispatch("solo", "first")), { timeout: 30_000 });
  // A command on the same data folder needs neither the CA nor a name.
  expect((await watchbill(["runs", "--json"], { cwd })).json.runs).toMatchObject([{ status: "completed" }]);

  const remote = { WATCHBILL_URL: named(httpUrl), WATCHBILL_TOKEN: token };
  expect((await watchbill(["runs"], { cwd, env: remote })).stderr).toContain("NODE_EXTRA_CA_CERTS");
  const afar = { cwd: scratch(), env: { ...remote, NODE_EXTRA_CA_CERTS: join(cwd, "ca.pem") } };
  const commands = [
    ["run fixer Go --id fix", 3],
    ["runs steer fix Hurry"],
    ["approvals"],
    ["approvals approve fix~1-0"],
    ["runs watch fix"],
    ["runs show fix"],
    ["runs cancel fix"],
    ["runs rejected"],
    ["agents"],
    ["agents versions"],
    ["freeze"],
    ["unfreeze"],
    ["audit"],
  ];
  for (const [line, code = 0] of commands)
    expect(await watchbill(line.split(" "), afar), line).toMatchObject({ code });
});

test("a certificate that cannot be used is refused at the start", async () => {
  const { cwd } = authority({
    "watchbill.yaml": JSON.stringify({ gateway: { tls: { ...tls, keyFile: "ca.key" } } }),
  });
  expect(await watchbill(["up", "--port", "0"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/gateway\.tls: .*not this certificate's/),
  });
});

function jwt(issuer, subject, nats) {
  const claims = {
    iat: 1,
    iss: issuer.getPublicKey(),
    sub: subject.getPublicKey(),
    nats: { ...nats, version: 2 },
  };
  const signed = [{ typ: "JWT", alg: "ed25519-nkey" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}

test("a service reaches NATS with a CA, a client certificate and a credentials file", async () => {
  const { cwd } = authority({ "watchbill.yaml": JSON.stringify({ storage: { maxBytes: 2 ** 28 } }) });
  const [operator, system, account, user] = [
    nkeys.createOperator(),
    nkeys.createAccount(),
    nkeys.createAccount(),
    nkeys.createUser(),
  ];
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const limits = { ...unlimited, conn: -1, imports: -1, exports: -1, wildcards: true };
  const storage = { disk_storage: -1, mem_storage: -1, streams: -1, consumer: -1 };
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`;
  writeFiles(cwd, {
    "user.creds":
      block("NATS USER JWT", jwt(account, user, { type: "user", ...unlimited })) +
      block("USER NKEY SEED", Buffer.from(user.getSeed())),
    "nats.conf": JSON.stringify(
      {
        operator: jwt(operator, operator, { type: "operator" }),
        system_account: system.getPublicKey(),
        resolver: "MEMORY",
        resolver_preload: {
          [system.getPublicKey()]: jwt(operator, system, { type: "account", limits }),
          [account.getPublicKey()]: jwt(operator, account, {
            type: "account",
            limits: { ...limits, ...storage },
          }),
        },
        jetstream: { store_dir: join(cwd, "store") },
        tls: {
          cert_file: join(cwd, "own.pem"),
          key_file: join(cwd, "own.key"),
          ca_file: join(cwd, "ca.pem"),
          verify: true,
        },
      },
      null,
      2,
    ),
  });
  const program = execFileSync("sh", ["-c", "command -v nats-server"], { encoding: "utf8" }).trim();
  const server = await spawnNats([
    program,
    "--config",
    join(cwd, "nats.conf"),
    "--addr",
    "127.0.0.1",
    "--port=-1",
  ]);
  onTestFinished(() => server.stop());

  const env = {
    NATS_URL: `tls://localhost:${server.port}`,
    NATS_CA: "ca.pem",
    NATS_CERT: "own.pem",
    NATS_KEY: "own.key",
    NATS_CREDS: "user.creds",
  };
  const serve = ["serve", "hook-gate"];
  const cases = [
    [{ NATS_CA: "" }, /Cannot connect.*certificate/],
    [{ NATS_CERT: "", NATS_KEY: "" }, /Cannot connect/],
    [{ NATS_CREDS: "" }, /Cannot connect.*Auth/],
    [{ NATS_KEY: "" }, /Set both/],
    [{ NATS_CREDS: "missing" }, /NATS_CREDS must name a file/],
  ];
  for (const [change, says] of cases)
    expect((await watchbill(serve, { cwd, env: { ...env, ...change } })).stderr).toMatch(says);
  const gate = start(serve, { cwd, env });
  await until(() => gate.stderr.includes('"ready"') || gate.child.exitCode !== null);
  expect(gate.stderr).toContain('"ready"');
});
