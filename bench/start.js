// Node 20 cannot run TypeScript, so the harness's three programs are bundled first.
import { build } from "esbuild";

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: { main: "main.ts", sitting: "sitting.ts", mock: "mock/server.ts" },
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // It finds files of its own at run time.
  external: ["playwright-core"],
  // For the CommonJS libraries among them.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
await import("./dist/main.js");
