import { basename } from "node:path";
import { listFolder, readText } from "./files.ts";
import { type Markdown, parseMarkdown } from "./front-matter.ts";
import { attempt, type Problem } from "./problem.ts";

/** The entries whose names match, or nothing if the folder cannot be read. */
export async function list(
  folder: string,
  pattern: RegExp,
  problems: Problem[],
): Promise<string[] | undefined> {
  const files = await attempt(folder, problems, () => listFolder(folder));
  return files?.filter((file) => pattern.test(basename(file)));
}

export async function eachMarkdown(
  folder: string,
  { problems, root }: { problems: Problem[]; root: string },
  read: (document: Markdown, file: string) => void,
  parse = parseMarkdown,
): Promise<void> {
  for (const file of (await list(folder, /\.md$/i, problems)) ?? [])
    await attempt(file, problems, async (report) => {
      const [name, text] = [basename(file), await readText(file, root)];
      if (name.toLowerCase() !== "readme.md" || text.startsWith("---")) read(parse(name, text, report), file);
    });
}
