import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { loadSettings } from "@watchbill/platform";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { manifest, podName } from "../../services/tool-runner/src/pod/manifest.ts";
import { Namespace } from "../../services/tool-runner/src/pod/namespace.ts";
import { PodWorkspace } from "../../services/tool-runner/src/pod/workspace.ts";
import { behavesAsSandbox, trial } from "../../services/tool-runner/src/sandbox/behaviours.ts";
import { diagnoseSandbox } from "../../services/tool-runner/src/sandbox/index.ts";
import { fixture, refused, success, useSandbox } from "../../services/tool-runner/src/tools/fixture.ts";
import { start, until } from "../support/command.ts";
import { deploy, dispatch } from "../support/deployment.ts";
import { scratch } from "../support/folders.ts";
import { call, calls, held } from "../support/model.ts";
import { passesToolTests } from "./tool-tests.ts";

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const NAMESPACE = `sandbox-${randomUUID().slice(0, 8)}`;
const kubectl = (...args) => run("kubectl", "--namespace", NAMESPACE, ...args);
const pods = () => JSON.parse(kubectl("get", "pods", "-o", "json")).items;
const podOf = (id) =>
  pods().find(({ metadata }) => metadata.annotations["watchbill/workspace"].startsWith(`${id}.`));
const bash = (command) => call("bash", { command });

const pod = { namespace: NAMESPACE, image: "local/watchbill-sandbox:test", waiveNetworkCheck: true };
const defaults = loadSettings({ WATCHBILL_CONFIG: devNull });
const sandboxWith = (more) => ({
  ...defaults.sandbox,
  kind: "pod",
  tmpMb: 1,
  pod: { ...defaults.sandbox.pod, ...pod, ...more },
});
/** The runner's, which has only the rights that the chart gives it. */
const env = { KUBECONFIG: `/tmp/${NAMESPACE}.kubeconfig` };

beforeAll(async () => {
  kubectl("create", "namespace", NAMESPACE);
  kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted");
  kubectl("create", "serviceaccount", "runner");
  const rights = { pods: "create,get,list,watch,delete,patch", "pods/exec": "create,get" };
  for (const [at, [resource, verbs]] of Object.entries(rights).entries()) {
    kubectl("create", "role", `r${at}`, `--resource=${resource}`, `--verb=${verbs}`);
    kubectl("create", "rolebinding", `r${at}`, `--role=r${at}`, `--serviceaccount=${NAMESPACE}:runner`);
  }
  const config = JSON.parse(kubectl("config", "view", "--minify", "--flatten", "-o", "json"));
  config.users[0].user = { token: kubectl("create", "token", "runner") };
  writeFileSync(env.KUBECONFIG, JSON.stringify(config), { mode: 0o600 });
  await until(() => kubectl("get", "serviceaccounts", "-o", "name").includes("/default"));
});
afterAll(() => {
  rmSync(env.KUBECONFIG);
  kubectl("delete", "namespace", NAMESPACE, "--wait=false");
});

// These run on the node, and set a test's files up directly in the pod's volume.
describe("in one pod", () => {
  const place = { namespace: new Namespace(NAMESPACE, env), pod: podName("shared") };
  beforeAll(async () => {
    const signal = AbortSignal.timeout(120_000);
    await place.namespace.create(manifest("shared", sandboxWith()), signal);
    const { uid } = (await place.namespace.settled(place.pod, signal)).metadata;
    const volume = `/var/lib/kubelet/pods/${uid}/volumes/kubernetes.io~empty-dir/workspace/work`;
    useSandbox({
      settings: { ...defaults, sandbox: sandboxWith() },
      share(folder) {
        for (const name of readdirSync(volume)) rmSync(join(volume, name), { recursive: true });
        run("mount", "--bind", volume, folder);
        onTestFinished(() => run("umount", "--lazy", folder));
      },
      pod(settings) {
        run("chown", "-hR", "10001:10001", volume);
        return new PodWorkspace(place, { settings: { ...settings, pod: sandboxWith().pod }, env });
      },
    });
  });
  afterAll(() => kubectl("delete", "pod", place.pod));

  behavesAsSandbox({ kind: "pod" });
  passesToolTests();

  test.each([
    [{ only: [] }, "confine a command"],
    [{ network: true }, "give one command a network"],
    [{ image: "local/busybox:1" }, "run another image"],
  ])("refuses %j", async (job, phrase) => {
    await expect(trial({}).run(":", job)).rejects.toThrow(phrase);
  });

  test("a file tool's long output is masked and kept by the runner", async () => {
    const secret = `ghp_${"a1B2".repeat(9)}`;
    const { call } = fixture({ log: `key ${secret}\n`.repeat(5000) });
    const tree = { workspaceId: "a.1" };
    const { text } = await call("grep", { pattern: "key" }, tree);
    const page = await call("read_output", { id: /id (\w+)/.exec(text)[1], pattern: "^log:2500:" }, tree);
    expect(page.text).toContain("log:2500:key");
    expect(text + page.text).not.toContain(secret);
  });

  test("has no token, and a command can change nothing but its workspace and scratch space", async () => {
    const paths = "/skills /skills/s /tools /hooks /turn /turn/until /opt/watchbill /opt/watchbill/in-pod.js";
    const script = `for p in ${paths}; do test -e $p -a ! -w $p || echo $p; done; ls -d /run/secrets /state /shells 2>/dev/null`;
    expect((await trial({}).run(script)).text).toBe("");
  });

  test("commands of different spaces, made at once, each see their own files and an empty /tmp", async () => {
    const { run } = trial({});
    const bundles = [scratch({ "skills/a": "" }), scratch({ "skills/b": "", "tools/t": "" }), undefined];
    const script = "touch /tmp/$$; sleep 0.3; find /skills /tools -type f; ls /tmp | wc -l";
    const endings = await Promise.all(bundles.map((bundle) => run(script, { bundle })));
    expect(endings.map(({ text }) => text)).toEqual(["/skills/a\n1\n", "/skills/b\n/tools/t\n1\n", "1\n"]);
  });

  test("a deadline holds for a command that suspends all else, while reads go on", async () => {
    const { call, workspace } = fixture();
    const command = { script: "kill -STOP -1; touch ready; sleep 600", timeoutSeconds: 8 };
    const stuck = call("own", {}, { command });
    await until(() => existsSync(join(workspace, "ready")));
    expect(await call("listdir", {})).toEqual(success("ready\n"));
    expect(await stuck).toMatchObject({ text: expect.stringContaining("timed out"), interrupted: true });
    expect(await call("bash", { command: "pgrep sleep" })).toEqual(refused("Exit code 1"));
  });
});

describe("the doctor", () => {
  const diagnose = async (more, address) =>
    (await diagnoseSandbox({ hidden: [], settings: sandboxWith(more), env: { ...env, ...address } }))[0];
  const nodeAddress = () => kubectl("get", "nodes", "-o", "jsonpath={.items[0].status.addresses[0].address}");

  // This cluster enforces no policy. A runner on the node's loopback stands in for one behind a policy.
  test.each([
    ["its node", nodeAddress, false, "can reach the runner"],
    ["loopback", () => "127.0.0.1", true, "cannot reach the runner"],
  ])("checks the way to a runner that listens on %s", async (_, host, ok, phrase) => {
    const server = createServer((socket) => socket.destroy()).listen(0, host());
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const address = { WATCHBILL_POD_IP: host(), WATCHBILL_ADMIN_PORT: `${server.address().port}` };
    expect(await diagnose({ waiveNetworkCheck: false }, address)).toMatchObject({
      ok,
      detail: expect.stringContaining(phrase),
    });
  });

  test.each([
    [{}, true, "waived"],
    [{ image: "local/absent:1", imagePullPolicy: "Never" }, false, "ErrImageNeverPull"],
    [{ namespace: "default" }, false, "403"],
    [{ runtimeClass: "absent" }, false, "RuntimeClass"],
  ])("under %j", async (more, ok, phrase) => {
    expect(await diagnose(more)).toMatchObject({ ok, detail: expect.stringContaining(phrase) });
    await until(() => pods().length === 0);
  });
});

describe("a deployment", () => {
  async function deployed(parts, { more, settings, ...options } = {}) {
    const system = await deploy({
      ownWorkspace: true,
      agents: { solo: { tools: ["read", "write", "bash", "read_output"] } },
      settings: { mode: "auto", sandbox: { kind: "pod", pod: { ...pod, ...more } }, ...settings },
      parts: { solo: parts },
      env,
      ...options,
    });
    const told = () => system.model.requests.at(-1).results.map(({ text }) => text);
    /** The new runner has a disk of its own, as a replica does. */
    async function replaceRunner() {
      await system.kill("tool-runner");
      rmSync(system.data.file("outputs"), { recursive: true });
      await system.serve("tool-runner");
    }
    return { ...system, told, replaceRunner };
  }
  const write = calls(call("write", { path: "a", content: "two\n" }));
  const read = call("read", { path: "a" });
  const make = (id) =>
    new Namespace(NAMESPACE, env).create(manifest(id, sandboxWith()), AbortSignal.timeout(30_000));

  test("one runner clones, another goes on and gives the patch, and a third removes the pod", async () => {
    const origin = scratch({ a: "one\n" });
    run(
      "sh",
      "-c",
      'cd "$0"; git init -q; git add .; git -c user.name=A -c user.email=a@example.com commit -qm Start',
      origin,
    );
    const later = held(calls(bash("git log --format=%s; echo new >b; cat a")));
    const system = await deployed([calls(read, read), write, later], {
      settings: { repository: { url: origin } },
      more: { keepMinutes: 0.1 },
    });
    await system.publish(dispatch("solo", "cloned"));
    await later.reached;
    await system.replaceRunner();
    later.release();
    const { patch } = await system.finished("cloned");
    expect(system.told()).toEqual(["one\n", "one\n", expect.any(String), "Start\ntwo\n"]);
    expect(patch).toMatch(/-one\n\+two\n.*\+new\n$/s);
    await system.replaceRunner();
    await until(() => !podOf("cloned"));
  });

  test("a follow-up shares the pod, and once that is lost every call on any runner says so", async () => {
    const system = await deployed([], {
      script: ({ results }) => replies.shift() ?? { text: `${results.length}` },
    });
    const replies = [write];
    await system.result("solo", "lost");
    const followUp = async (id) => {
      replies.push(calls(read, bash("cat a")));
      await system.result("solo", id, { followUp: "lost" });
      return system.told().slice(-2);
    };
    expect(await followUp("before")).toEqual(["two\n", "two\n"]);
    expect(Object.values(podOf("lost").metadata.annotations)).toContain("before");
    const workspaceId = podOf("lost").metadata.annotations["watchbill/workspace"];
    kubectl("delete", "pod", podName(workspaceId));
    await system.replaceRunner();
    expect(await followUp("after")).toEqual(Array(2).fill(expect.stringContaining("The workspace is lost")));
    expect(podOf("lost")).toBeUndefined();
    await make(workspaceId);
    expect(await followUp("again")).toEqual(Array(2).fill(expect.stringContaining("replaced by another")));
  });

  test("at the quota, a finished tree's pod gives way and a waiting tree's does not", async () => {
    kubectl("delete", "pods", "--all");
    kubectl("create", "quota", "two", "--hard=pods=2");
    onTestFinished(() => kubectl("delete", "quota", "two"));
    await until(() => kubectl("get", "quota", "two", "-o", "jsonpath={.status.used.pods}") === "0", 60_000);
    const system = await deployed([calls(read), calls(bash("touch a; rm -r a"))]);
    const begin = async (id) => {
      await system.publish(dispatch("solo", id));
      await until(async () => (await system.get(id)).status === "waiting", 120_000);
    };
    await begin("waits");
    await begin("ends");
    await system.http("POST", "/v1/runs/ends/cancel");
    await system.finished("ends");
    await begin("late");
    expect(["waits", "ends", "late"].map((id) => podOf(id) !== undefined)).toEqual([true, false, true]);
  });

  test("the pod of a tree that does not exist is removed", async () => {
    await make("absent.1");
    await deployed([]);
    await until(() => !podOf("absent"));
  });

  test.each(["SIGKILL", "SIGSTOP"])("a command ends in the pod when its runner gets %s", async (signal) => {
    const system = await deployed([calls(bash("setsid sleep 601 & sleep 601"))]);
    const sleeping = () => run("sh", "-c", "grep -lsaxz 601 /proc/[0-9]*/cmdline || :") !== "";
    await system.publish(dispatch("solo", signal));
    await until(sleeping, 60_000);
    system.live("tool-runner")[0].child.kill(signal);
    await until(() => !sleeping());
  });

  test("a long output can be read through any runner while its own lives", async () => {
    const id = ({ results }) => /id (\w+)/.exec(results[0].text)[1];
    const pages = (conversation) =>
      calls(
        ...[1, 2, 3, 4, 5, 6].map((n) =>
          call("read_output", { id: id(conversation), pattern: `^2500${n}$` }),
        ),
      );
    const [first, second] = [held(pages), held(pages)];
    const system = await deployed([calls(bash("seq 50000")), first, second]);
    await system.publish(dispatch("solo", "long"));
    await first.reached;
    const [keeper] = system.live("tool-runner");
    const data = scratch();
    run("cp", "-a", system.data.file("keys"), data);
    const other = start(["serve", "tool-runner", "--data", data], {
      cwd: system.home,
      env: { ...env, NATS_URL: system.nats.url("tool-runner") },
    });
    await until(() => other.stderr.includes('"ready"'));
    first.release();
    await second.reached;
    expect(system.told().slice(1)).toEqual([1, 2, 3, 4, 5, 6].map((n) => `2500${n}:2500${n}\n`));
    keeper.child.kill("SIGKILL");
    await keeper.exited;
    second.release();
    await system.finished("long");
    expect(system.told().at(-1)).toContain("lost with the runner");
  });

  test("without a proven network policy, files work and commands do not", async () => {
    const system = await deployed([write, calls(read, bash("cat a"))], {
      more: { waiveNetworkCheck: false },
    });
    await system.result("solo");
    expect(system.told().slice(1)).toEqual(["two\n", expect.stringContaining("waiveNetworkCheck")]);
  });

  test.each([
    ["a host's folder", read, { ownWorkspace: false }, "cannot use a folder of the host"],
    ["a tool without files", call("read_output", { id: "a" }), {}, "has no output"],
  ])("starts no pod for %s", async (_, used, options, phrase) => {
    const system = await deployed([calls(used)], options);
    await system.result("solo", "none");
    expect([system.told(), podOf("none")]).toEqual([[expect.stringContaining(phrase)], undefined]);
  });
});
