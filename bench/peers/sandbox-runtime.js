// Prints the milliseconds that each of so many trivial commands takes in Anthropic's sandbox runtime.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";

await SandboxManager.initialize({
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: [], allowWrite: ["."], denyWrite: [] },
});
const timesMs = [];
for (let count = Number(process.argv[2]); count > 0; count--) {
  const startMs = performance.now();
  const child = spawn(await SandboxManager.wrapWithSandbox("echo ok"), { shell: true, stdio: "ignore" });
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`The command ended with ${code}.`);
  timesMs.push(performance.now() - startMs);
}
await SandboxManager.reset();
console.log(JSON.stringify(timesMs));
