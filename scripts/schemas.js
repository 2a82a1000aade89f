// Writes schemas/: those of space files from their readers, and OpenAPI from the protobuf. Then the chart's share.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { CHART, writeChart } from "./chart.js";

async function load(source, name) {
  const outfile = `node_modules/.cache/watchbill/${name}.mjs`;
  await build({
    entryPoints: [source],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["fs-native-extensions", "jiti"],
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    logLevel: "warning",
  });
  return import(`../${outfile}`);
}

const { editorSchemas } = await load("services/registry/src/spaces/schemas.ts", "schemas");
const { openApi } = await load("services/gateway/src/http/openapi.ts", "openapi");
const { accounts } = await load("apps/cli/src/embedded/accounts.ts", "accounts");
const descriptors = execFileSync("node_modules/.bin/buf", ["build", "--as-file-descriptor-set", "-o", "-"]);
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

mkdirSync("schemas", { recursive: true });
for (const [name, schema] of [...editorSchemas(), ["openapi.json", openApi(descriptors, version)]])
  writeFileSync(`schemas/${name}`, JSON.stringify(schema));
writeChart({ accounts, version });
execFileSync("node_modules/.bin/biome", ["format", "--write", "schemas", CHART], { stdio: "inherit" });
