import { z } from "zod";
import type { ScriptedReply } from "./script.ts";

/** A message of any format. */
export interface Message {
  role: "user" | "assistant";
  texts: string[];
  reasoning: string[];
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
  /** Makes the signature, or the encrypted form, of the reply's reasoning. */
  seal?(reasoning: string): string;
}

/** A scripted reply with its defaults filled in. */
export interface Reply {
  id: string;
  reasoning?: string;
  text: string;
  calls: { id: string; tool: string; json: string }[];
  stop: ScriptedReply["stop"];
  usage: Required<NonNullable<ScriptedReply["usage"]>>;
}

export interface Format {
  /** Throws what the provider would answer with 400. */
  read(body: unknown): Request;
  /** Server-sent events: those that carry the content, and those that end the reply. */
  stream(reply: Reply, request: Request): { content: string[]; ending: string[] };
  error(status: number, message: string): unknown;
  refusals: Record<"billing" | "overflow", (model: string) => { status: number; body: unknown }>;
  /** The event that reports a passing failure in mid-reply. */
  streamError: string;
}

export function emptyMessage(role: Message["role"]): Message {
  return { role, texts: [], reasoning: [], calls: [], results: [] };
}

/** An event of the two formats that name theirs. */
export function event(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

export const streaming = z.literal(true, "the scripted model only streams, so set it to true");

/** Up to three pieces, so that a client has to join them. */
export function pieces(text: string): string[] {
  const characters = [...text];
  const size = Math.ceil(characters.length / 3);
  return [0, 1, 2].map((at) => characters.slice(at * size, (at + 1) * size).join("")).filter(Boolean);
}
