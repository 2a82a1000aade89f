import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Fault, messageOf } from "@watchbill/protocol";
import { STARTER } from "../starter.ts";
import { plain, print } from "../terminal/output.ts";

function quoted(path: string): string {
  return /^[\w./][\w./-]*$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

export async function init(folder = join("spaces", "starter")): Promise<number> {
  const files = Object.entries(STARTER).map(([name, text]) => ({ path: join(folder, name), text }));
  try {
    const taken = files.find(({ path }) => lstatSync(path, { throwIfNoEntry: false }));
    if (taken) throw new Error(`${taken.path} exists, and nothing is overwritten`);
    for (const { path, text } of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "wx" });
    }
  } catch (error) {
    throw new Fault(
      "INVALID_REQUEST",
      `No space can be made there: ${messageOf(error)}. Name another folder.`,
    );
  }
  const spaces = quoted(folder);
  const lines = [
    ...files.map(({ path }) => `Made ${path}`),
    "\nNext, check it, read its prompt, and run it with ANTHROPIC_API_KEY set or with --model:\n",
    `  watchbill validate ${spaces}`,
    `  watchbill prompt helper "Give me a tour" --spaces ${spaces}`,
    `  watchbill run helper "Give me a tour" --spaces ${spaces} --workspace .`,
  ];
  print(plain(lines.join("\n")));
  return 0;
}
