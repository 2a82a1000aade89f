import { type Entry, entryOf, UNLISTED } from "./programs/index.ts";
import { isInteger, isKnown, mayHideOption, maySplit, WORDS } from "./word.ts";

/** The arguments of a program, or of one of its subcommands. */
export interface Level {
  entry: Entry;
  /** Each under its first spelling, with the values that it was given. */
  options: Map<string, string[]>;
  operands: string[];
  /** The commands in options such as find's -exec. */
  embedded: string[][];
  /** An option is not in the table, so the word after it may be its value. */
  unlisted: boolean;
  /** A word with a hole may turn out to be any option. */
  wild: boolean;
}

export interface Invocation {
  /** The program, without its folder. */
  name: string;
  args: string[];
  /** The subcommands, each of which starts a level. */
  path: string[];
  levels: Level[];
  last: Level;
}

function newLevel(entry: Entry, options?: Level["options"]): Level {
  return { entry, options: new Map(options), operands: [], embedded: [], unlisted: false, wild: false };
}

function addOption(level: Level, name: string, value?: string): void {
  const values = level.options.get(name) ?? [];
  level.options.set(name, values);
  if (value === undefined) return;
  values.push(value);
  level.wild ||= value.includes(WORDS) || (level.entry.runs !== undefined && maySplit(value));
}

/** Long options can be cut short, so a prefix counts as every option of note that it starts. */
function meaningsOf(written: string, { spellings, listed, notable }: Entry): string[] {
  const cut = written.startsWith("--") && !listed.has(written);
  const whole = cut ? notable.filter((option) => option.startsWith(written)) : [];
  return [...new Set((whole.length > 0 ? whole : [written]).map((name) => spellings.get(name) ?? name))];
}

// `rest` holds the words still to be read, last first.

function readWholeOption(level: Level, word: string, rest: string[]): void {
  const { entry } = level;
  const cut = word.indexOf("=");
  const names = meaningsOf(cut < 0 ? word : word.slice(0, cut), entry);
  const takesNext = cut < 0 && names.every((name) => entry.valued.has(name));
  const value = takesNext ? rest.pop() : cut < 0 ? undefined : word.slice(cut + 1);
  for (const name of names) addOption(level, name, value);
  level.unlisted ||= !names.every((name) => entry.listed.has(name));
}

function readLetters(level: Level, word: string, rest: string[]): void {
  const { entry } = level;
  for (let at = 1; at < word.length; at++) {
    const name = entry.spellings.get(`-${word[at]}`) ?? `-${word[at]}`;
    level.unlisted ||= !entry.listed.has(name) && !isInteger(name);
    if (entry.valued.has(name) || entry.attached.has(name)) {
      const attached = word.slice(at + 1);
      addOption(level, name, attached || (entry.valued.has(name) ? rest.pop() : undefined));
      return;
    }
    level.wild ||= !isKnown(name) && !isInteger(name);
    addOption(level, name);
  }
}

function readEmbedded(level: Level, option: string, rest: string[]): void {
  const command: string[] = [];
  for (let word = rest.pop(); word !== undefined && word !== ";"; word = rest.pop()) {
    if (word === "+" && command.at(-1) === "{}") break;
    level.wild ||= mayHideOption(word); // It may be the ";".
    command.push(word);
  }
  addOption(level, option);
  level.embedded.push(command);
}

function readOption(level: Level, word: string, rest: string[]): void {
  if (level.entry.embeds.has(word)) readEmbedded(level, word, rest);
  else if (word.startsWith("--") || word === "-" || level.entry.wholeOptions) {
    level.wild ||= mayHideOption(word);
    readWholeOption(level, word, rest);
  } else readLetters(level, word, rest);
}

function addOperand(level: Level, word: string): void {
  level.operands.push(word);
  for (const [pattern, option] of level.entry.implies) if (pattern.test(word)) addOption(level, option);
}

/** Sorts a command's words into subcommands, options and operands, as its program would. */
export function parseInvocation([program = "", ...args]: string[], lookUp = entryOf): Invocation {
  const name = program.slice(program.lastIndexOf("/") + 1);
  let level = newLevel(lookUp(name));
  const levels = [level];
  const path: string[] = [];
  const rest = args.toReversed();
  if (level.entry.bareOptions && /^[a-zA-Z]+$/.test(args[0] ?? "")) rest.push(`-${rest.pop()}`);
  let ended = false;
  for (let word = rest.pop(); word !== undefined; word = rest.pop()) {
    const { entry } = level;
    if (!ended && word === "--") {
      addOption(level, word);
      // It is only the end if it is not the value of an unlisted option.
      ended = !entry.wholeOptions;
      level.wild ||= ended && level.unlisted && !entry.runs && rest.some((later) => /^-./.test(later));
    } else if (!ended && word.startsWith("-") && (word !== "-" || entry.listed.has(word))) {
      readOption(level, word, rest);
    } else if (entry.subcommand) {
      level.wild ||= !isKnown(word);
      const command = entry.spellings.get(word) ?? word;
      path.push(command);
      level = newLevel(entry.subcommand(command), entry.sharesOptions ? level.options : undefined);
      levels.push(level);
      ended = false;
    } else {
      level.wild ||= !ended && mayHideOption(word);
      addOperand(level, word);
      ended ||= entry.optionsFirst && level.operands.length > entry.skip;
    }
  }
  return { name, args, path, levels, last: level };
}

export function isListed({ levels }: Invocation): boolean {
  return levels[0]?.entry !== UNLISTED;
}

/** True if the subcommands may not be the ones that they seem to be. */
export function isPathUnsure({ levels }: Invocation): boolean {
  return levels.some(({ entry, unlisted, wild }) => entry.subcommand && (unlisted || wild));
}

export function hasAny({ options }: Level, names: readonly string[]): boolean {
  return names.some((name) => options.has(name));
}

export function valuesOf({ options }: Level, names: readonly string[]): string[] {
  return names.flatMap((name) => options.get(name) ?? []);
}
