// biome-ignore-all lint/correctness/noUndeclaredDependencies: only tests import this file.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { loadSettings } from "@watchbill/platform";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { fixture, onPath, venue } from "../tools/fixture.ts";
import { createSandbox, type SandboxOptions } from "./index.ts";
import { type Ending, type Job, MIB, type SandboxSettings } from "./sandbox.ts";

const FILES = {
  "sub/a": "text",
  'o,d"d/b': "b",
  "deep/data/key": "key",
  token: "key",
  "../bundle/skills/s": "skill",
};
const ANNOUNCED = "\n[Background processes were killed when the command ended.]\n";

interface Trial {
  workspace: string;
  options: SandboxOptions;
  job: Omit<Job, "script" | "signal" | "onOutput">;
  run(script: string, more?: Partial<Job>): Promise<Ending & { text: string }>;
}

/** For tests: a sandbox over a fresh workspace, in which `deep/data` and `token` are hidden. */
export function trial(settings: Partial<SandboxSettings>, more: Partial<SandboxOptions> = {}): Trial {
  const { workspace } = fixture(FILES);
  const options = {
    hidden: ["deep/data", "token"].map((path) => join(workspace, path)),
    program: () => onPath("bwrap"),
    settings: { ...loadSettings({ WATCHBILL_CONFIG: devNull }).sandbox, ...settings },
    env: { PATH: process.env.PATH },
    ...more,
  };
  const sandbox = venue?.pod?.(options.settings).sandbox ?? createSandbox(options);
  const job = { workspace, bundle: join(workspace, "../bundle"), variables: {}, writable: true, cwd: "." };
  const run: Trial["run"] = async (script, given) => {
    let text = "";
    const onOutput = (chunk: Buffer): void => {
      text += chunk;
    };
    const ending = await sandbox.run({
      ...job,
      script,
      onOutput,
      signal: AbortSignal.timeout(25_000),
      ...given,
    });
    return { ...ending, text };
  };
  return { workspace, options, job, run };
}

function isInCommandLine(marker: string): boolean {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  });
}

const daemon = (marker: string): string =>
  `setsid bash -c 'trap "" TERM; touch ready; sleep 600; : ${marker}' &>/dev/null & until [ -e ready ]; do :; done`;
const ready = (workspace: string): Promise<unknown> =>
  vi.waitUntil(() => existsSync(join(workspace, "ready")), 20_000);
const saying = (phrase: string): unknown => expect.stringContaining(phrase);

function runsEach(
  settings: Partial<SandboxSettings>,
  rows: [string, unknown, number?, Partial<Job>?][],
): void {
  test.each(rows)("runs %s", async (script, text, exitCode = 0, job = {}) => {
    expect(await trial(settings).run(script, job)).toMatchObject({ text, exitCode });
  });
}

/** What every kind of sandbox must do. */
export function behavesAsSandbox(settings: Partial<SandboxSettings>): void {
  if (settings.kind !== "pod") behavesOnHost(settings);

  runsEach(settings, [
    ["pwd; cat sub/a /skills/s", "/workspace\ntextskill"],
    ["pwd", "/workspace/sub\n", 0, { cwd: "sub" }],
    ["echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo 4 >&2", "1\n2\n3\n4\n"],
    ["echo no; exit 3", "no\n", 3],
    ["exit 125", "", 125],
    ["if", saying("syntax error"), 2],
    ["--version", saying("command not found"), 127],
    ["cat", ""],
    ["grep error", "", 1],
    ["sleep 600 & echo done", `done\n${ANNOUNCED}`],
    ["sleep 0 & wait; echo done", "done\n"],
    ["trap '' TERM; kill 0; echo done", "done\n"],
    ["bash -c 'kill -INT $$; echo deaf' || echo $?", "130\n"],
    ["env | cut -d= -f1 | sort | xargs", "HOME LANG PATH PWD SHLVL _\n"],
    [
      'printf %s "$fd$status"',
      "a'\n$(b)\\\n",
      0,
      { variables: { fd: "a'\n$(b)" }, secrets: { status: "\\\n" } },
    ],
    ["grep -E '^Cap(Eff|Bnd)' /proc/self/status | cut -f2 | uniq", "0000000000000000\n"],
    ["grep NoNewPrivs /proc/self/status", "NoNewPrivs:\t1\n"],
    ["ls /proc/self/fd | xargs", "0 1 2 3\n"],
    ["cat /proc/[0-9]*/comm 2>/dev/null | grep -c node", "0\n", 1],
    ["ls -A /tmp; cp /usr/bin/cat /tmp; /tmp/cat sub/a", "text"],
    ["for p in / /usr /etc /skills /proc/sys/kernel/hostname; do test ! -w $p || echo $p; done", ""],
    ["touch a", saying("Read-only"), 1, { writable: false }],
  ]);

  test.each([
    [{ tmpMb: 1 }, "head -c 2000000 /dev/zero >/tmp/a", "No space"],
    [{ tmpMb: 1 }, "head -c 2000000 /dev/zero >/dev/shm/a", "No space"],
    [{ memoryMb: 32 }, "dd if=/dev/zero of=/dev/null bs=64M count=1", "memory exhausted"],
  ])("under %j, %s fails", async (limits, script, phrase) => {
    expect(await trial({ ...settings, ...limits }).run(script)).toMatchObject({
      text: saying(phrase),
      exitCode: 1,
    });
  });

  test("a flood is ended", async () => {
    const { text, exitCode } = await trial({ ...settings, outputMb: 1 }).run(
      "head -c 3000000 /dev/zero; sleep 600",
    );
    expect([text.slice(MIB), exitCode]).toEqual(["\n[The output passed its limit of 1 MiB.]\n", undefined]);
  });

  test.each([{ variables: { "a;b": "" } }, { secrets: { A: "a\0b" } }])("refuses %j", async (job) => {
    await expect(trial(settings).run(":", job)).rejects.toMatchObject({ code: "INVALID_REQUEST" });
  });

  test("a daemon does not outlive the call", async () => {
    const marker = randomUUID();
    expect(await trial(settings).run(daemon(marker))).toMatchObject({ text: ANNOUNCED, exitCode: 0 });
    expect(isInCommandLine(marker)).toBe(false);
  });

  test("an abort resolves once every process is gone, and no command line showed a secret", async () => {
    const { run, workspace } = trial(settings);
    const [marker, secret, stop] = [randomUUID(), randomUUID(), new AbortController()];
    const ending = run(`${daemon(marker)}; sleep 600`, { signal: stop.signal, secrets: { KEY: secret } });
    await ready(workspace);
    expect([marker, secret].map(isInCommandLine)).toEqual([true, false]);
    stop.abort();
    expect(await ending).toEqual({ text: "" });
    expect(isInCommandLine(marker)).toBe(false);
  });
}

/** A pod has nothing of the host to hide or to give, and refuses a network and confinement. */
function behavesOnHost(settings: Partial<SandboxSettings>): void {
  runsEach(settings, [
    ["for p in /home /root /var /run /etc/shadow; do test ! -e $p || echo $p; done", ""],
    ["ls -A deep/data; cat token 2>/dev/null; :", ""],
    ["touch deep/data/a", saying("Read-only"), 1],
    ["mv deep other", saying("busy"), 1],
    ["test -s /etc/ssl/certs/ca-certificates.crt -a -e /etc/resolv.conf", "", 0, { network: true }],
  ]);

  test("new files are the runner's", async () => {
    const { run, workspace } = trial(settings);
    await run("touch new");
    expect(statSync(join(workspace, "new")).uid).toBe(process.getuid?.());
  });

  test("a confined job gets only its parts", async () => {
    const { run, workspace } = trial(settings);
    const only = ['o,d"d', "deep", "missing"].map((path) => join(workspace, path));
    const { text } = await run("cat o*/b; touch deep/new; ls . deep/data; touch outside", { only });
    expect(text).toMatch(/^b.:\ndeep\no,d"d\n\ndeep\/data:\n.*Read-only/);
    expect(existsSync(join(workspace, "deep/new"))).toBe(true);
  });

  test("reaches a server on the host only if granted a network", async () => {
    const server = createServer((socket) => socket.end("hello")).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const script = `cat </dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
    const { run } = trial(settings);
    expect((await run(script)).text).toContain("Connection refused");
    expect((await run(script.replace("127.0.0.1", "localhost"), { network: true })).text).toBe("hello");
  });

  test("dies with a runner that is killed", async () => {
    const { workspace, options, job } = trial(settings);
    const marker = randomUUID();
    const contents = `import { createSandbox } from "./index.ts";
      createSandbox({ ...${JSON.stringify(options)}, program: async () => ${JSON.stringify(await options.program())} })
        .run({ ...${JSON.stringify({ ...job, script: `${daemon(marker)}; sleep 600` })}, onOutput() {}, signal: new AbortController().signal });`;
    const outfile = `${workspace}/../runner.cjs`;
    buildSync({
      stdin: { contents, resolveDir: import.meta.dirname },
      bundle: true,
      platform: "node",
      outfile,
    });
    const runner = spawn(process.execPath, [outfile], { stdio: "inherit" });
    onTestFinished(() => void runner.kill());
    await ready(workspace);
    expect(isInCommandLine(marker)).toBe(true);
    runner.kill("SIGKILL");
    await vi.waitFor(() => expect(isInCommandLine(marker)).toBe(false), 20_000);
  });
}
