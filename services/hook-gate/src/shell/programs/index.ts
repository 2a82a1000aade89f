import { BUILTINS } from "./builtins.ts";
import { CONTAINERS } from "./containers.ts";
import { FILES } from "./files.ts";
import { GIT } from "./git.ts";
import { KUBERNETES } from "./kubernetes.ts";
import type { Program, Table } from "./program.ts";
import { SYSTEM } from "./system.ts";
import { TEXT_TOOLS } from "./text.ts";
import { WRAPPERS } from "./wrappers.ts";

type Lists = "readsWith" | "writes" | "hides" | "scripts" | "direct" | "placeholders" | "setsWith";
type Switches = "reads" | "closed" | "elseShell" | "downloads" | "sets" | "exports" | "calculates";

/** A Program, made quick to consult. Every option is under its first spelling. */
export interface Entry
  extends Record<Lists, string[]>,
    Record<Switches, boolean>,
    Record<"valued" | "attached" | "embeds" | "listed", Set<string>>,
    Pick<Program, "runs" | "dialect" | "language" | "operandsMax" | "sharesOptions"> {
  spellings: Map<string, string>;
  /** The options whose abbreviations must not be missed. */
  notable: string[];
  implies: [RegExp, string][];
  harmless: Map<string, RegExp>;
  operandPattern?: RegExp;
  wholeOptions: boolean;
  bareOptions: boolean;
  optionsFirst: boolean;
  skip: number;
  subcommand?: (name: string) => Entry;
}

function split(list = ""): string[] {
  return list.match(/\S+/g) ?? [];
}

function inherit(parent: Program, child: Program): Program {
  if (!parent.sharesOptions) return child;
  const both = (field: "valued" | "flags" | "writes" | "hides"): string =>
    `${parent[field] ?? ""} ${child[field] ?? ""}`;
  // kubectl's -f is a file, except after logs.
  const own = split(child.flags);
  const shared = (parent.spellings ?? []).filter((group) => !split(group).some((name) => own.includes(name)));
  return {
    ...child,
    sharesOptions: true,
    spellings: [...shared, ...(child.spellings ?? [])],
    valued: split(both("valued"))
      .filter((name) => !own.includes(name))
      .join(" "),
    flags: both("flags"),
    writes: both("writes"),
    hides: both("hides"),
  };
}

/** Compiles on first use, to keep the table off the cold start. */
export function indexOf(tables: Table[], parent: Program = {}): (name: string) => Entry | undefined {
  const rows = tables.flatMap((table) => Object.entries(table));
  const programs = new Map(rows.flatMap(([names, program]) => split(names).map((name) => [name, program])));
  const entries = new Map<Program, Entry>();
  return (name) => {
    const program = programs.get(name);
    if (program && !entries.has(program)) entries.set(program, compile(inherit(parent, program)));
    return program && entries.get(program);
  };
}

function subcommandsOf(program: Program): Entry["subcommand"] {
  if (!program.commands) return undefined;
  const find = indexOf([program.commands], program);
  const other = compile(inherit(program, {}));
  return (name) => find(name) ?? other;
}

function compile(program: Program): Entry {
  const groups = (program.spellings ?? []).map((group) => split(group));
  const spellings = new Map(groups.flatMap((group) => group.map((name) => [name, group[0] ?? name])));
  const first = (name: string): string => spellings.get(name) ?? name;
  const names = (...lists: (string | undefined)[]): string[] => [
    ...new Set(split(lists.join(" ")).map(first)),
  ];
  const { valued, attached, flags, readsWith, writes, hides, scripts, direct, setsWith, options } = program;
  const notable = [...spellings.keys(), ...names(writes, hides, scripts)];
  return {
    ...program,
    spellings,
    notable,
    valued: new Set(names(valued, scripts, setsWith)),
    attached: new Set(names(attached)),
    embeds: new Set(names(program.embeds)),
    listed: new Set([...notable, ...names(valued, attached, flags, readsWith, direct, setsWith)]),
    readsWith: names(readsWith),
    writes: names(writes),
    hides: names(hides),
    scripts: names(scripts),
    direct: names(direct),
    placeholders: names(program.placeholders),
    setsWith: names(setsWith),
    implies: Object.entries(program.implies ?? {}).map(([text, name]) => [new RegExp(text), first(name)]),
    harmless: new Map(
      Object.entries(program.harmless ?? {}).map(([name, text]) => [first(name), RegExp(text)]),
    ),
    operandPattern: program.operands === undefined ? undefined : new RegExp(program.operands),
    wholeOptions: options === "words",
    bareOptions: options === "bare",
    optionsFirst: options === "first" || program.runs !== undefined,
    skip: program.skip ?? 0,
    reads: program.reads ?? false,
    closed: program.closed ?? false,
    elseShell: program.elseShell ?? false,
    downloads: program.downloads ?? false,
    sets: program.sets ?? false,
    exports: program.exports ?? false,
    calculates: program.calculates ?? false,
    subcommand: subcommandsOf(program),
  };
}

export const UNLISTED = compile({});

const find = indexOf([BUILTINS, FILES, TEXT_TOOLS, WRAPPERS, GIT, KUBERNETES, CONTAINERS, SYSTEM]);

export function entryOf(name: string): Entry {
  return find(name) ?? (/^python[\d.]+$/.test(name) ? entryOf("python") : UNLISTED);
}
