import { z } from "zod";
import type { ScriptedReply } from "./script.ts";

/** A message of either format. */
export interface Message {
  role: "user" | "assistant";
  texts: string[];
  calls: { id: string; tool: string; arguments: unknown }[];
  results: { id: string; text: string; isError: boolean }[];
}

export interface Request {
  model: string;
  system: string;
  tools: string[];
  messages: Message[];
  outputTokensMax: number;
  wantsUsage: boolean;
}

/** A scripted reply with its defaults filled in. */
export interface Reply {
  id: string;
  text: string;
  calls: { id: string; tool: string; json: string }[];
  stop: ScriptedReply["stop"];
  usage: NonNullable<ScriptedReply["usage"]>;
}

export interface Format {
  /** Throws what the provider would answer with 400. */
  read(body: unknown): Request;
  /** Server-sent events: those that carry the content, and those that end the reply. */
  stream(reply: Reply, request: Request): { content: string[]; ending: string[] };
  error(status: number, message: string): unknown;
}

export const streaming = z.literal(true, "the scripted model only streams, so set it to true");

/** Up to three pieces, so that a client has to join them. */
export function pieces(text: string): string[] {
  const characters = [...text];
  const size = Math.ceil(characters.length / 3);
  return [0, 1, 2].map((at) => characters.slice(at * size, (at + 1) * size).join("")).filter(Boolean);
}
