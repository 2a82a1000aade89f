import type { Reply } from "./payloads.ts";

export interface Speech {
  /** The app is mentioned, or else nobody is. */
  to: "app" | "anybody";
  text: string;
}

const MENTION = /<(@|!(here|channel|everyone|subteam))/;
const EMOJI = /:[\w+'-]+:/g;

/** Undoes Slack's markup. It links host names unasked, so those go back to what was typed. */
function asTyped(text: string): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (!label) return target;
      return target.endsWith(label) ? label : `${label} (${target})`;
    })
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&")
    .trim();
}

/** What a reply says to the agent. People's talk among themselves gives nothing. */
export function speechOf({ text, appUser }: Pick<Reply, "text" | "appUser">): Speech | undefined {
  const rest = appUser ? text.replace(new RegExp(`<@${appUser}(\\|[^<>]*)?>`, "g"), "") : text;
  const to = rest === text ? "anybody" : "app";
  const wordless = !/[\p{L}\p{N}]/u.test(rest.replace(EMOJI, ""));
  if (wordless || text.trimStart().startsWith("//") || (to !== "app" && MENTION.test(rest))) return undefined;
  return { to, text: asTyped(rest) };
}
