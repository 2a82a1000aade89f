import type { Skill } from "@watchbill/protocol";

/** Scripts that put no spaces between words have no edges to look for. */
const LETTER = /^(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}_]$/u;
const PATH = /^(?:~?[\p{L}\p{N}_.@/-]*\/[\p{L}\p{N}_.@-]*|[\p{L}\p{N}_.-]{2,}\.[A-Za-z]\w{0,9})$/u;
const PATH_CHARACTERS_MAX = 256;

function plain(text: string): string {
  return text.normalize("NFC").toLowerCase().replace(/\s+/g, " ").trim();
}

function hasWords(text: string, words: string): boolean {
  const splitsWord = (at: number): boolean => LETTER.test(text[at - 1] ?? "") && LETTER.test(text[at] ?? "");
  for (let at = words ? text.indexOf(words) : -1; at >= 0; at = text.indexOf(words, at + 1))
    if (!splitsWord(at) && !splitsWord(at + words.length)) return true;
  return false;
}

export function triggeredBy(request: string, skills: Skill[]): Skill[] {
  const text = plain(request);
  return skills.filter(({ triggers }) => triggers.some((trigger) => hasWords(text, plain(trigger))));
}

/** The first word that looks like a file, or else like a folder. */
export function pathIn(request: string): string | undefined {
  const paths = request
    .split(/[\s"'`()<>[\],;]+/)
    .filter((word) => word.length <= PATH_CHARACTERS_MAX)
    .map((word) => word.replace(/(:\d+)*[.:!?]*$/, ""))
    .filter((word) => word.length > 1 && word !== "and/or" && PATH.test(word));
  const files = paths.filter((path) => /\.\w+$/.test(path));
  return files.find((path) => path.includes("/")) ?? files[0] ?? paths[0];
}
