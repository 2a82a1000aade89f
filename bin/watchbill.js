#!/usr/bin/env node
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const main = new URL("../dist/main.js", import.meta.url);
const root = fileURLToPath(new URL("..", import.meta.url));

if (existsSync(main)) {
  await (await import(main.href)).main(root);
} else {
  console.error(`Watchbill has not been built. Run \`npm run setup\` in ${root}.`);
  process.exitCode = 2;
}
