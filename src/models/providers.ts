// The providers that need only their key. To add one, add a row.
import type { Environment } from "../config/home.ts";
import type { Api } from "../config/schema.ts";

/** One provider's variant of OpenAI's chat completions. `compatible` is that format as any other server has it. */
type ChatDialect = "compatible" | "deepseek" | "moonshot" | "zai" | "bailian" | "openrouter" | "ollama";

/** A wire format with one provider's own rules. */
export type Dialect = "openai" | "anthropic" | "google" | ChatDialect;

export interface Provider {
  /** The default is chat completions. */
  api?: Api;
  dialect?: ChatDialect;
  baseUrl: string;
  /** The variable that overrides the base URL in the provider's own SDK. */
  urlVariable?: string;
  /** The hosts of its regions, as the catalogue lists them. */
  hosts: string[];
  /** The variables that may hold the API key. Empty if no key is needed. */
  keyVariables: string[];
  defaultModel?: string;
  /** What its model ids look like, for a config that names no provider. */
  modelIds?: RegExp;
}

function ollamaUrl(host: string): string {
  if (host.includes("://")) return `${host.replace(/(\/v1)?\/*$/, "")}/v1`;
  return `http://${host.replace(/^(0\.0\.0\.0|(?=:))/, "127.0.0.1")}${/:\d+$/.test(host) ? "" : ":11434"}/v1`;
}

const HOSTED: Record<string, Provider> = {
  openai: {
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    hosts: ["api.openai.com"],
    keyVariables: ["OPENAI_API_KEY"],
    defaultModel: "gpt-6.1-sol",
    modelIds: /^(gpt-|o\d)/,
  },
  anthropic: {
    api: "anthropic-messages",
    baseUrl: "https://api.anthropic.com/v1",
    urlVariable: "ANTHROPIC_BASE_URL",
    hosts: ["api.anthropic.com"],
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultModel: "claude-sonnet-5-5",
    modelIds: /^claude-/,
  },
  google: {
    api: "google-generative-ai",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    hosts: ["generativelanguage.googleapis.com"],
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    defaultModel: "gemini-3.8-flash",
    modelIds: /^gemini-/,
  },
  deepseek: {
    dialect: "deepseek",
    baseUrl: "https://api.deepseek.com",
    hosts: ["api.deepseek.com"],
    keyVariables: ["DEEPSEEK_API_KEY"],
    defaultModel: "deepseek-v4-pro",
    modelIds: /^deepseek-/,
  },
  moonshot: {
    dialect: "moonshot",
    baseUrl: "https://api.moonshot.ai/v1",
    hosts: ["api.moonshot.ai", "api.moonshot.cn"],
    keyVariables: ["MOONSHOT_API_KEY"],
    defaultModel: "kimi-k2.7-code",
    modelIds: /^(kimi|moonshot)-/,
  },
  zai: {
    dialect: "zai",
    baseUrl: "https://api.z.ai/api/paas/v4",
    hosts: ["api.z.ai", "open.bigmodel.cn"],
    keyVariables: ["ZAI_API_KEY", "Z_AI_API_KEY"],
    defaultModel: "glm-5.3",
    modelIds: /^glm-/,
  },
  bailian: {
    dialect: "bailian",
    baseUrl: "https://dashscope.aliyuncs.com/compatible-mode/v1",
    hosts: ["dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"],
    keyVariables: ["DASHSCOPE_API_KEY"],
    defaultModel: "qwen3.7-plus",
    modelIds: /^qwen[^:]*$/,
  },
  openrouter: {
    dialect: "openrouter",
    baseUrl: "https://openrouter.ai/api/v1",
    hosts: ["openrouter.ai"],
    keyVariables: ["OPENROUTER_API_KEY"],
    defaultModel: "anthropic/claude-sonnet-5.5",
  },
};

/** In the order in which a default model is looked for. */
export function builtInProviders(env: Environment): Map<string, Provider> {
  const baseUrl = ollamaUrl(env.OLLAMA_HOST || "127.0.0.1");
  const ollama: Provider = { api: "ollama", dialect: "ollama", baseUrl, hosts: [], keyVariables: [] };
  return new Map(Object.entries({ ...HOSTED, ollama }));
}

/** The provider that runs this host, under whichever id a config has it. */
export const providerAt = (host: string): Provider | undefined =>
  Object.values(HOSTED).find(({ hosts }) => hosts.includes(host));
