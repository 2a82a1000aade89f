// Takes a bare clone to a built one. It needs nothing but Node, and installs only when the lock file is new.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedMs = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedMs("node_modules/.package-lock.json") < changedMs("package-lock.json")) {
  console.error("Installing packages…");
  execSync("npm ci --include=dev --loglevel=error", { stdio: ["ignore", 2, 2] });
}
await import("./build.js");
