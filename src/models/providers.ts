// The providers that need only their key. To add one, add a row.
import type { Environment } from "../config/home.ts";
import type { Api } from "../config/schema.ts";

export interface Provider {
  api: Api;
  baseUrl: string;
  /** The variables that may hold its key. With none, it needs no key. */
  keyVariables: string[];
  defaultModel?: string;
  /** Its id in the price list. */
  pricedAs?: string;
  /** What its model ids look like, for a config that names no provider. */
  modelIds?: RegExp;
}

const compatible = (baseUrl: string, keyVariables: string[], more: Partial<Provider> = {}): Provider => ({
  api: "openai-completions",
  baseUrl,
  keyVariables,
  ...more,
});

function ollamaUrl(host = "127.0.0.1"): string {
  if (host.includes("://")) return `${host.replace(/(\/v1)?\/*$/, "")}/v1`;
  return `http://${host.replace(/^(0\.0\.0\.0|(?=:))/, "127.0.0.1")}${/:\d+$/.test(host) ? "" : ":11434"}/v1`;
}

/** In the order in which a default model is looked for. */
export function builtInProviders(env: Environment): Map<string, Provider> {
  const providers: Record<string, Provider> = {
    openai: {
      api: "openai-responses",
      baseUrl: "https://api.openai.com/v1",
      keyVariables: ["OPENAI_API_KEY"],
      defaultModel: "gpt-5.4",
      pricedAs: "openai",
      modelIds: /^(gpt-|o\d)/,
    },
    anthropic: {
      api: "anthropic-messages",
      baseUrl: "https://api.anthropic.com/v1",
      keyVariables: ["ANTHROPIC_API_KEY"],
      defaultModel: "claude-sonnet-4-6",
      pricedAs: "anthropic",
      modelIds: /^claude-/,
    },
    google: {
      api: "google-generative-ai",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
      defaultModel: "gemini-3.5-flash",
      pricedAs: "google",
      modelIds: /^gemini-/,
    },
    deepseek: compatible("https://api.deepseek.com", ["DEEPSEEK_API_KEY"], {
      defaultModel: "deepseek-v4-pro",
      pricedAs: "deepseek",
      modelIds: /^deepseek-/,
    }),
    moonshot: compatible("https://api.moonshot.ai/v1", ["MOONSHOT_API_KEY"], {
      defaultModel: "kimi-k2.6",
      pricedAs: "moonshotai",
      modelIds: /^(kimi|moonshot)-/,
    }),
    zai: compatible("https://api.z.ai/api/paas/v4", ["ZAI_API_KEY", "Z_AI_API_KEY"], {
      defaultModel: "glm-5.2",
      pricedAs: "zai",
      modelIds: /^glm-/,
    }),
    bailian: compatible("https://dashscope.aliyuncs.com/compatible-mode/v1", ["DASHSCOPE_API_KEY"], {
      defaultModel: "qwen3.5-plus",
      modelIds: /^qwen[^:]*$/,
    }),
    openrouter: compatible("https://openrouter.ai/api/v1", ["OPENROUTER_API_KEY"], {
      defaultModel: "anthropic/claude-sonnet-4.6",
      pricedAs: "openrouter",
    }),
    ollama: compatible(ollamaUrl(env.OLLAMA_HOST), []),
  };
  return new Map(Object.entries(providers));
}
