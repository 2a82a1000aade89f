/** "hides" is running something that the text does not show. */
export type Conduct = "reads" | "changes" | "hides";

/** Names separated by spaces. */
type List = string;

/** Each key lists the programs or subcommands that it describes. Plain JSON throughout. */
export type Table = Record<List, Program>;

/** What is known of a program or a subcommand. With no fields, it changes something. */
export interface Program {
  // How its arguments are read.
  /** Options that take a value. Never list one that does not: it would swallow the next word. */
  valued?: List;
  /** Options whose value is optional, and so only ever in the same word. */
  attached?: List;
  /** Options without a value. Needed before a subcommand, for wrappers, and where `closed` is set. */
  flags?: List;
  /** Groups of options, subcommands or operands that mean the same. Other fields may use any of a group. */
  spellings?: List[];
  /** An operand that matches the expression counts as the option. */
  implies?: Record<string, string>;
  /** "words": -name is one option. "bare": the first word needs no dash. "first": none follows an operand. */
  options?: "words" | "bare" | "first";
  commands?: Table;
  /** Its options also apply after a subcommand. */
  sharesOptions?: boolean;

  // When it only reads.
  reads?: boolean;
  /** Options with which it reads, whatever its operands, and runs none of them. */
  readsWith?: List;
  /** Options with which it does not. */
  writes?: List;
  /** Any unlisted option counts as writing. */
  closed?: boolean;
  operandsMax?: number;
  /** An expression that every operand must match. */
  operands?: string;
  /** For an option in `writes` or `hides`, an expression for the values that do no harm. */
  harmless?: Record<string, string>;
  /** Its -e options, or else its first operand, are a script in this language. */
  language?: "sed" | "awk";

  // What it runs.
  /**
   * Its operands are a "command"; are joined into a "script"; are those of a "shell"; name a file of "code"
   * in another language; or are a "handler" and its signals.
   */
  runs?: "command" | "script" | "shell" | "code" | "handler";
  /** The shell that reads the script. Unset is a POSIX one. */
  dialect?: "bash" | "other";
  /** Operands that come before the command. */
  skip?: number;
  /** With no command, it starts a shell. */
  elseShell?: boolean;
  /** Options with which it runs a program directly, instead of a script or its input. */
  direct?: List;
  /** Words from its input follow the command, or replace the value of one of these options. */
  placeholders?: List;
  /** Options followed by a command that ends with ; or +. */
  embeds?: List;
  /** Options whose value is shell source. */
  scripts?: List;
  /** Options with which it runs something that cannot be read. */
  hides?: List;
  downloads?: boolean;

  // What it does to variables.
  /** Its operands are variables that it sets. */
  sets?: boolean;
  /** Options whose value is a variable that it sets. */
  setsWith?: List;
  /** What it sets, or NAME=VALUE before its command, reaches other programs. */
  exports?: boolean;
  /** Its operands are arithmetic. */
  calculates?: boolean;
}
