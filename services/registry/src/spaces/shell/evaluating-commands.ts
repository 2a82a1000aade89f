import { basename } from "node:path";
import type { Command, CommandArgument, SyntaxNode } from "unbash";
import { MARK } from "./marks.ts";

export interface Taint {
  /** A placeholder is within the node, or the expansion of a variable that copies one. */
  holds(node?: SyntaxNode): boolean;
  /** The same for places where a variable needs no "$". */
  names(node?: SyntaxNode): boolean;
  copies: Set<string>;
}

const SHELL = /^((ba|da|a|z|k|mk)?sh|su|runuser|flock)$/;
const LAUNCHER = /^(sudo|doas|env|nice|nohup|timeout|setsid|stdbuf|chroot|busybox|docker|podman|kubectl)$/;
const SHELL_OPTION_WITH_VALUE = /^[-+]\w*[oO]$/;
const SCRIPT_OPTION = /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/;
const SSH_OPTION_WITH_VALUE = /^-[a-zA-Z]*[BbcDEeFIiJLlmOopQRSWw]$/;
const AS_SOURCE = `would be run as shell source. Pass it as an argument instead, as in sh -c 'cat "$1"' sh {{name}}.`;
const AS_NAME = "would be read as a variable's name or as arithmetic. Use it only as a value.";

function textOf(word: CommandArgument | undefined): string {
  return word?.type === "Word" ? word.value : (word?.text ?? "");
}

/** The command's words, without the ones that only say how to look it up. */
function wordsOf({ name, args }: Command): CommandArgument[] {
  const words = name ? [name, ...args] : [];
  if (/^-[vV]$/.test(textOf(words[1])) && textOf(name) === "command") return words;
  const start = words.findIndex((word) => !/^(command|builtin|exec|-.*)$/.test(textOf(word)));
  return start < 0 ? [] : words.slice(start);
}

function operandsOf(words: CommandArgument[], takesValue: RegExp): CommandArgument[] {
  return words.filter((word, at) => !/^[-+]/.test(textOf(word)) && !takesValue.test(textOf(words[at - 1])));
}

/** The words after a shell's name, wherever it stands: behind sudo, xargs or "kubectl exec --" too. */
function shellArguments(words: CommandArgument[]): CommandArgument[][] {
  const shells = words.flatMap((word, at) => (SHELL.test(basename(textOf(word))) ? [at] : []));
  return shells.map((at, index) => words.slice(at + 1, shells[index + 1]));
}

export function readsScriptFromInput(node: SyntaxNode): boolean {
  if (node.type !== "Command") return false;
  const words = wordsOf(node);
  const isInput = (word?: CommandArgument): boolean => !word || textOf(word) === "/dev/stdin";
  if (/^(source|\.)$/.test(textOf(words[0]))) return isInput(words[1]);
  if (textOf(words[0]) === "ssh") return operandsOf(words, SSH_OPTION_WITH_VALUE).length < 3;
  // In "grep bash", a shell is named and not run.
  if (!LAUNCHER.test(basename(textOf(words[0]))) && !SHELL.test(basename(textOf(words[0])))) return false;
  return shellArguments(words).some(
    (rest) =>
      isInput(operandsOf(rest, SHELL_OPTION_WITH_VALUE)[0]) || /^-[a-z]*s[a-z]*$/.test(textOf(rest[0])),
  );
}

/** "./checks/{{name}}" picks a file in a folder. With no folder, the value could be "eval" or "-c". */
function picksProgram(word: CommandArgument | undefined, { holds }: Taint): boolean {
  return holds(word) && !/^(\$\{?\w+\}?)?[\w.~-]*\//.test(textOf(word));
}

function runsAsSource(command: Command, words: CommandArgument[], taint: Taint): boolean {
  const { holds } = taint;
  const [name, ...rest] = words;
  if (
    readsScriptFromInput(command) &&
    command.redirects.some((one) => one.operator.startsWith("<") && holds(one))
  )
    return true;
  if (/^(eval|trap|alias|watch|compgen|complete)$/.test(textOf(name))) return rest.some(holds);
  if (/^(source|\.)$/.test(textOf(name))) return picksProgram(rest[0], taint);
  if (textOf(name) === "ssh") return operandsOf(rest, SSH_OPTION_WITH_VALUE).slice(1).some(holds);
  if (
    /^(ba|da|z|k)?sh$/.test(basename(textOf(name))) &&
    picksProgram(operandsOf(rest, SHELL_OPTION_WITH_VALUE)[0], taint)
  )
    return true;
  return shellArguments(words).some((after) => {
    const option = after.findIndex((word) => SCRIPT_OPTION.test(textOf(word)));
    const tail = after.slice(option + 1);
    const script = operandsOf(tail, SHELL_OPTION_WITH_VALUE)[0];
    return option >= 0 && tail.slice(0, script ? tail.indexOf(script) + 1 : undefined).some(holds);
  });
}

function readsAsName([name, ...rest]: CommandArgument[], { holds, names }: Taint): boolean {
  // An option that comes from a value may be "-v".
  const mayBeOption = (word?: CommandArgument): boolean =>
    holds(word) && (/^[-$]/.test(textOf(word)) || MARK.test(textOf(word).charAt(0)));
  switch (textOf(name)) {
    case "let":
      return rest.some(names);
    case "unset":
    case "wait":
    case "getopts":
    case "mapfile":
    case "readarray":
      return rest.some(holds);
    case "read":
      return operandsOf(rest, /^-\w*[dnNptu]$/).some(holds);
    case "printf":
      return textOf(rest[0]) === "-v" ? holds(rest[1]) : mayBeOption(rest[0]) && rest.length > 1;
    case "test":
    case "[":
      return rest.some((word, at) => holds(word) && (textOf(rest[at - 1]) === "-v" || holds(rest[at - 1])));
    case "declare":
    case "typeset":
    case "local":
    case "export":
    case "readonly":
      return rest.some((word) => {
        if (rest.some((option) => /^-\w*[in]/.test(textOf(option)))) return names(word);
        if (word.type === "Word") return holds(word);
        return (
          word.value.type === "Word" && holds(word) && rest.some((option) => /^-\w*[aA]/.test(textOf(option)))
        );
      });
    default:
      return false;
  }
}

/** Why a simple command would evaluate a value, if it would. */
export function evaluatedArguments(command: Command, taint: Taint): string | false {
  const words = wordsOf(command);
  if (picksProgram(words[0], taint))
    return "would choose the program. Name the program, or make the whole command one placeholder.";
  if (runsAsSource(command, words, taint)) return AS_SOURCE;
  return readsAsName(words, taint) && AS_NAME;
}
