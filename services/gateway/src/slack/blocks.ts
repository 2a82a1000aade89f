import type { KnownBlock, RichTextElement } from "@slack/web-api";
import { excerpt } from "@watchbill/protocol";

// Nothing here is mrkdwn. Slack takes the text of these elements literally, so it cannot mention or link.

export interface Message {
  /** For notifications. */
  text: string;
  blocks: KnownBlock[];
}

/** Control characters, and the ones that reorder or hide text. */
const UNSEEN = /[^\P{Cc}\n\t]|[\p{Cf}\u2028\u2029]/gu;

/** The escapes are valid inside JSON strings too. */
function visible(text: string): string {
  const spell = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(UNSEEN, (character) => character.split("").map(spell).join(""));
}

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The text or its two ends, in about this many bytes as it is sent. */
export function cut(text: string, bytesMax: number): string {
  const whole = visible(text);
  for (let keep = bytesMax; ; keep = Math.floor(keep * 0.8)) {
    const part = excerpt(whole, keep);
    if (keep === 0 || sizeOf(part) <= bytesMax) return part;
  }
}

function literal(text: string, style?: { bold: true }): RichTextElement {
  // Slack refuses an empty one.
  return { type: "text", text: visible(text) || " ", style };
}

function section(...elements: RichTextElement[]): KnownBlock {
  return { type: "rich_text", elements: [{ type: "rich_text_section", elements }] };
}

export function heading(text: string): KnownBlock {
  return section(literal(text, { bold: true }));
}

export function prose(text: string): KnownBlock {
  return section(literal(text));
}

/** Sets an agent's words apart from ours. */
export function quote(text: string): KnownBlock {
  return { type: "rich_text", elements: [{ type: "rich_text_quote", elements: [literal(text)] }] };
}

export function code(label: string, text: string): KnownBlock {
  return {
    type: "rich_text",
    elements: [
      { type: "rich_text_section", elements: [literal(label, { bold: true })] },
      { type: "rich_text_preformatted", elements: [{ type: "text", text: visible(text) || " " }] },
    ],
  };
}

export function footnote(text: string): KnownBlock {
  return { type: "context", elements: [{ type: "plain_text", text: cut(text, 1000), emoji: false }] };
}

/** A link with no label, so that it shows where it goes. */
export function link(address: string): KnownBlock[] {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.href.length > 1000)
    return [];
  return [section({ type: "link", url: url.href })];
}

/** Each reader sees it in their own time zone. */
export function moment(label: string, time: string): KnownBlock {
  const timestamp = Math.floor(Date.parse(time) / 1000);
  return section(literal(`${label} `), {
    type: "date",
    timestamp,
    format: "{date_short_pretty} {time}",
    fallback: time,
  });
}

/** The fields of a call that posts or rewrites a message. */
export function onWire({ text, blocks }: Message): Message & { parse: "none"; link_names: false } {
  const escaped = cut(text, 500).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text: escaped, blocks, parse: "none", link_names: false };
}
