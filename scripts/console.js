// Bundles the web console. Names carry a hash, so a browser may keep all but index.html for ever.
import { readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { build } from "esbuild";

const OUT = "dist/console";

export async function buildConsole() {
  const { metafile } = await build({
    entryPoints: ["apps/console/src/main.tsx", "apps/console/src/icon.svg"],
    outdir: `${OUT}/assets`,
    entryNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    bundle: true,
    format: "esm",
    target: ["chrome123", "firefox125", "safari17.5"],
    minify: true,
    metafile: true,
    logLevel: "warning",
  });
  const urlOf = (_, ending) =>
    `/${relative(
      OUT,
      Object.keys(metafile.outputs).find((name) => name.endsWith(ending)),
    )}`;
  const page = readFileSync("apps/console/index.html", "utf8");
  writeFileSync(`${OUT}/index.html`, page.replace(/\/assets\/\w+(\.\w+)/g, urlOf));
}
