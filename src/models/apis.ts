// The wire formats. Each one's package is loaded when it is first used.
import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Api, Thinking } from "../config/schema.ts";
import type { Endpoint } from "./endpoint.ts";
import { anthropicThinking, compatibleThinking, googleThinking, openAiThinking } from "./thinking.ts";

interface Format {
  /** What it gives is worth keeping: it builds and compiles the schemas of its answers. */
  connect(endpoint: Endpoint, send: typeof fetch): Promise<LanguageModelV3>;
  options(endpoint: Endpoint, thinking: Thinking | undefined, isForced: boolean): SharedV3ProviderOptions;
}

/** An absent key is sent as an empty one: left undefined, these packages would look in the environment. */
const access = ({ baseUrl, apiKey = "", headers }: Endpoint, fetch: typeof globalThis.fetch, version = "") => ({
  // OpenClaw's configs give some base URLs without the version.
  baseURL: /\/v\d\w*$/.test(baseUrl) ? baseUrl : baseUrl + version,
  apiKey,
  headers,
  fetch,
});

export const APIS: Record<Api, Format> = {
  "openai-completions": {
    async connect(endpoint, send) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      // OpenAI's own reasoning models refuse `max_tokens`, which every other server expects.
      const transformRequestBody = endpoint.baseUrl.startsWith("https://api.openai.com/")
        ? ({ max_tokens, ...body }: Record<string, unknown>) => ({ ...body, max_completion_tokens: max_tokens })
        : undefined;
      const settings = {
        name: "compatible",
        includeUsage: true,
        supportsStructuredOutputs: true,
        transformRequestBody,
      };
      return createOpenAICompatible({ ...access(endpoint, send), ...settings }).chatModel(endpoint.modelId);
    },
    options(endpoint, thinking, isForced) {
      // Made to call a tool and free to call it again, a small model does so until it runs out of tokens.
      const forced = isForced ? { parallel_tool_calls: false, strictJsonSchema: false } : {};
      return { compatible: { ...forced, ...(thinking && compatibleThinking(endpoint, thinking)) } };
    },
  },

  "openai-responses": {
    async connect(endpoint, send) {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return createOpenAI(access(endpoint, send)).responses(endpoint.modelId);
    },
    // The store holds the conversation, so nothing may depend on what the provider has kept.
    options: ({ modelId }, thinking) => ({
      openai: { store: false, ...(thinking && openAiThinking(thinking, modelId)) },
    }),
  },

  "anthropic-messages": {
    async connect(endpoint, send) {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return createAnthropic(access(endpoint, send, "/v1"))(endpoint.modelId);
    },
    options: (endpoint, thinking) => ({ anthropic: anthropicThinking(endpoint, thinking) }),
  },

  "google-generative-ai": {
    async connect(endpoint, send) {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return createGoogleGenerativeAI(access(endpoint, send, "/v1beta"))(endpoint.modelId);
    },
    options: (endpoint, thinking) => ({ google: thinking ? googleThinking(endpoint, thinking) : {} }),
  },
};
