import { sign } from "./signature.ts";

interface Signed {
  model: string;
  system: unknown;
  tools: unknown;
  messages: { content: { type: string; thinking?: string; signature?: string }[] }[];
}

/**
 * Anthropic's signature covers a block, the system prompt, the tools and every earlier message. Throws if any
 * of them has changed, and returns what signs the next block.
 */
export function checkThinking({ model, system, tools, messages }: Signed): (thinking: string) => string {
  // Most conversations hold no thinking, so messages are hashed only once some block needs it.
  let prefix = "";
  let hashed = 0;
  function signatureAt(index: number, thinking?: string): string {
    prefix ||= sign(system, tools);
    for (; hashed < index; hashed++) prefix = sign(prefix, messages[hashed]);
    return `${sign(model)}.${sign(prefix, thinking)}`;
  }
  for (const [index, { content }] of messages.entries())
    for (const { type, thinking, signature = "" } of content) {
      // Another model's blocks are dropped in silence.
      const foreign = /^\w{32}\./.test(signature) && !signature.startsWith(sign(model));
      if (type === "thinking" && !foreign && signature !== signatureAt(index, thinking))
        throw new Error(
          `messages[${index}]: invalid signature in a thinking block. It, or something before it, has changed.`,
        );
    }
  return (thinking) => signatureAt(messages.length, thinking);
}
