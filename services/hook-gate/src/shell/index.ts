import type { DeclaredProgram } from "@watchbill/protocol";
import { tableWith } from "./declared.ts";
import { Findings } from "./findings.ts";
import { SOURCE_BYTES_MAX, tooDeep, Unreadable } from "./limits.ts";
import { type Match, matchPattern } from "./pattern.ts";
import { newScope, withVariables } from "./scope.ts";
import { calculatesWithText, type Given, varies } from "./variables.ts";
import { walkSource } from "./walk.ts";
import { RESERVED, TEXT } from "./word.ts";

export interface ShellReading {
  /** For the model. Also set for source past the limits of size or nesting. */
  syntaxError?: string;
  /** Every part is known only to read. */
  readsOnly: boolean;
  /** Some part runs a command that cannot be read from the text. */
  opaque: boolean;
  /** Why even `auto` mode should ask. It completes "The command …". */
  danger?: string;
  /** Every command that would run, wrappers and what they wrap alike, as its words. What the text does not show is U+FFFD. */
  commands: string[][];
  /** Does any part perform this command pattern? "maybe" when what cannot be read could be it. */
  matches(pattern: string): Match;
}

const HOLES = new RegExp(RESERVED, "g");

function survey(
  source: string,
  given: Given,
  trusts: (name: string) => boolean,
  declared: DeclaredProgram[],
): Findings {
  const found = new Findings();
  if (declared.length > 0) found.lookUp = tableWith(declared);
  const scope = withVariables({ ...newScope(found), trusts }, (name) => {
    const value = Object.hasOwn(given, name) ? given[name] : undefined;
    return value && RESERVED.test(value) ? TEXT : value;
  });
  walkSource(source, scope, true);
  if (calculatesWithText(found, given)) found.noteOpaque();
  if (found.downloads && found.runsInput) found.noteChange("runs code that it downloads");
  return found;
}

function read(source: string, given: Given, declared: DeclaredProgram[] = []): Findings {
  if (Buffer.byteLength(source) > SOURCE_BYTES_MAX)
    throw new Unreadable(`The command is longer than ${SOURCE_BYTES_MAX} bytes. Put long text in a file.`);
  if (RESERVED.test(source))
    throw new Unreadable("The command holds a NUL or a Unicode noncharacter. Write it as an escape.");
  // In a loop, a later assignment reaches an earlier use. So hope first, and walk again if that was wrong.
  const hopeful = survey(source, given, () => true, declared);
  const trusts = (name: string): boolean => !varies(hopeful, given, name);
  return [...hopeful.resolved].every(trusts) ? hopeful : survey(source, given, trusts, declared);
}

/** Works out what bash source would do, without running it. `variables` are the environment's known values. */
export function readShell(
  source: string,
  variables: Given = {},
  declared: DeclaredProgram[] = [],
): ShellReading {
  try {
    // A space's own programs can reveal a read or a wrapped command. They never hide what is seen without them.
    const plain = read(source, variables);
    const informed = declared.length > 0 ? read(source, variables, declared) : plain;
    const { readsOnly } = informed;
    const [opaque, danger] = [plain.opaque || informed.opaque, plain.danger ?? informed.danger];
    const invocations =
      informed === plain ? plain.invocations : [...plain.invocations, ...informed.invocations];
    const commands = informed.invocations.map(({ name, args }) =>
      [name, ...args].map((word) => word.replace(HOLES, "\ufffd")),
    );
    const matches = (pattern: string): Match => {
      const match = matchPattern(invocations, pattern);
      return match === "no" && opaque ? "maybe" : match;
    };
    return { readsOnly, opaque, danger, commands, matches };
  } catch (error) {
    // The parser recurses, and can exhaust the stack before a limit of ours is reached.
    const cause = error instanceof RangeError ? tooDeep() : error;
    if (!(cause instanceof Unreadable)) throw error;
    return {
      syntaxError: cause.message,
      readsOnly: false,
      opaque: true,
      commands: [],
      matches: () => "maybe",
    };
  }
}
