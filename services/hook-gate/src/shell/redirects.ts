import type { Redirect, Redirection } from "unbash";
import { expandText, expandWord, joinParts } from "./expand.ts";
import type { Scope } from "./scope.ts";

const DISCARDS = /^\/dev\/(null|stdout|stderr|fd\/([12]|\ufdd3))$/;
const DESCRIPTOR = /^(\d+-?|-)$/;
const SOCKET = /^\/dev\/(tcp|udp)\//;
const SYSTEM_FILE = /^\/(dev\/([hsv]d|xvd|nvme|mmcblk|disk|mapper|dm-|md|k?mem)|(etc|boot|proc|sys)\/)/;

export function noteRedirect({ operator, target }: Redirect, { found, lookup }: Scope): void {
  for (const path of target ? expandWord(target, lookup, found.budget) : []) {
    if (SOCKET.test(path)) found.noteChange("opens a raw network connection");
    if (operator === "<" || operator === "<&" || DISCARDS.test(path)) continue;
    if (operator === ">&" && DESCRIPTOR.test(path)) continue;
    found.noteChange(SYSTEM_FILE.test(path) ? "writes to a device or a system file" : undefined);
  }
}

/** The text that a here-document or here-string feeds to a command. */
export function inputOf(redirects: readonly Redirection[], { lookup }: Scope): string | undefined {
  const here = redirects.findLast(({ type }) => type !== "Redirect");
  if (here?.type === "HereDoc") return here.body.parts ? joinParts(here.body.parts, lookup) : here.body.text;
  return here?.target && expandText(here.target, lookup);
}
