import { createHash } from "node:crypto";

export const tokenFor = (name, more) => ({
  name,
  sha256: createHash("sha256").update(name).digest("hex"),
  ...more,
});

export const adminUrl = (service) => `http://127.0.0.1:${/"adminPort":(\d+)/.exec(service.stderr)?.[1]}`;

/** The sum of the series that have this name and these labels, or nothing if there is none. */
export function sumOf(text, name, labels = {}) {
  const lines = text
    .split("\n")
    .filter((line) => line.split(/[{ ]/)[0] === name)
    .filter((line) => Object.entries(labels).every(([key, value]) => line.includes(`${key}="${value}"`)));
  return lines.length > 0 ? lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0) : undefined;
}
