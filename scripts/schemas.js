// Writes schemas/ from the readers of space files.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outfile = "node_modules/.cache/watchbill/schemas.mjs";
await build({
  entryPoints: ["services/registry/src/spaces/schemas.ts"],
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  external: ["fs-native-extensions", "jiti"],
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
const { editorSchemas } = await import(`../${outfile}`);
mkdirSync("schemas", { recursive: true });
for (const [name, schema] of editorSchemas()) writeFileSync(`schemas/${name}`, JSON.stringify(schema));
execFileSync("node_modules/.bin/biome", ["format", "--write", "schemas"], { stdio: "inherit" });
