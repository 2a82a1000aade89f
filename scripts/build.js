// Bundles the command with its libraries, which is what makes a cold start quick, and the SDK apart from it.
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildConsole } from "./console.js";
import { writeTypes } from "./types.js";

const bundle = { bundle: true, format: "esm", platform: "node", target: "node20", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...bundle,
    entryPoints: ["apps/cli/src/main.ts"],
    outdir: "dist",
    splitting: true,
    // These find files of their own at run time.
    external: ["fs-native-extensions", "jiti"],
    // For the CommonJS libraries among them.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  }),
  // The sandbox image holds this one file, with no package.json to say that it is a module.
  build({
    ...bundle,
    format: "cjs",
    minify: true,
    entryPoints: [fileURLToPath(import.meta.resolve("../services/tool-runner/src/pod/in-pod.ts"))],
    outfile: "dist/in-pod.js",
  }),
  // The SDK's types name these two, so users have them anyway.
  build({
    ...bundle,
    entryPoints: ["packages/sdk/src/index.ts"],
    outfile: "dist/sdk.js",
    external: ["@bufbuild/protobuf", "zod"],
  }),
  buildConsole(),
  writeTypes(),
]);
