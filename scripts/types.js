// Writes the SDK's declarations. Workspace packages are not published, so their names become relative paths.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";

const TYPES = "dist/types";

export async function writeTypes() {
  await promisify(execFile)("node_modules/.bin/tsc", ["--project", "scripts/tsconfig.types.json"]);
  for (const file of readdirSync(TYPES, { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
    const top = "../".repeat(file.split("/").length - 1);
    const text = readFileSync(`${TYPES}/${file}`, "utf8");
    writeFileSync(`${TYPES}/${file}`, text.replace(/"@watchbill\/([\w-]+)"/g, `"${top}$1/src/index.ts"`));
  }
}
