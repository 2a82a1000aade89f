import type { ProviderName } from "@watchbill/protocol";
import type { Models } from "./contract.ts";
import type { Endpoint } from "./endpoint.ts";

interface Provider {
  ownUrl: string;
  urlVariable: string;
  keyVariable: string;
  /** Loaded on first use, because an SDK is slow to import. */
  load(): Promise<{ connect(endpoint: Endpoint, silenceMsMax: number): Models["ask"] }>;
}

const chatCompletions: Provider["load"] = () => import("./chat-completions.ts");

export const providers: Record<ProviderName, Provider> = {
  anthropic: {
    ownUrl: "https://api.anthropic.com",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariable: "ANTHROPIC_API_KEY",
    load: () => import("./anthropic.ts"),
  },
  openai: {
    ownUrl: "https://api.openai.com",
    urlVariable: "OPENAI_BASE_URL",
    keyVariable: "OPENAI_API_KEY",
    load: () => import("./responses.ts"),
  },
  deepseek: {
    ownUrl: "https://api.deepseek.com",
    urlVariable: "DEEPSEEK_BASE_URL",
    keyVariable: "DEEPSEEK_API_KEY",
    load: chatCompletions,
  },
  ollama: {
    ownUrl: "http://127.0.0.1:11434",
    urlVariable: "OLLAMA_HOST",
    keyVariable: "OLLAMA_API_KEY",
    load: chatCompletions,
  },
  "openai-compatible": {
    ownUrl: "https://api.openai.com",
    urlVariable: "OPENAI_BASE_URL",
    keyVariable: "OPENAI_API_KEY",
    load: chatCompletions,
  },
};
