// The wire formats. Each one's package is loaded when it is first used.
import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Api, Thinking } from "../config/schema.ts";
import type { Endpoint } from "./endpoint.ts";
import { anthropicThinking, compatibleThinking, googleThinking, openAiThinking } from "./thinking.ts";

interface Connection {
  model: LanguageModelV3;
  providerOptions: SharedV3ProviderOptions;
}

interface Call {
  thinking: Thinking | undefined;
  isForced: boolean;
  send: typeof fetch;
}

type Connect = (endpoint: Endpoint, call: Call) => Promise<Connection>;

/** An absent key is sent as an empty one: left undefined, these packages would look in the environment. */
const access = ({ baseUrl, apiKey = "", headers }: Endpoint, fetch: typeof globalThis.fetch, version = "") => ({
  // OpenClaw's configs give some base URLs without the version.
  baseURL: /\/v\d\w*$/.test(baseUrl) ? baseUrl : baseUrl + version,
  apiKey,
  headers,
  fetch,
});

export const APIS: Record<Api, Connect> = {
  async "openai-completions"(endpoint, { thinking, isForced, send }) {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    // OpenAI's own reasoning models refuse `max_tokens`, which every other server expects.
    const transformRequestBody = endpoint.baseUrl.startsWith("https://api.openai.com/")
      ? ({ max_tokens, ...body }: Record<string, unknown>) => ({ ...body, max_completion_tokens: max_tokens })
      : undefined;
    const settings = {
      ...access(endpoint, send),
      name: "compatible",
      includeUsage: true,
      supportsStructuredOutputs: true,
      transformRequestBody,
    };
    // Made to call a tool and free to call it again, a small model does so until it runs out of tokens.
    const forced = isForced ? { parallel_tool_calls: false, strictJsonSchema: false } : {};
    return {
      model: createOpenAICompatible(settings).chatModel(endpoint.modelId),
      providerOptions: {
        compatible: { ...forced, ...(thinking && compatibleThinking(endpoint, thinking)) },
      },
    };
  },

  async "openai-responses"(endpoint, { thinking, send }) {
    const { createOpenAI } = await import("@ai-sdk/openai");
    return {
      model: createOpenAI(access(endpoint, send)).responses(endpoint.modelId),
      // The store holds the conversation, so nothing may depend on what the provider has kept.
      providerOptions: { openai: { store: false, ...(thinking && openAiThinking(thinking)) } },
    };
  },

  async "anthropic-messages"(endpoint, { thinking, send }) {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    return {
      model: createAnthropic(access(endpoint, send, "/v1"))(endpoint.modelId),
      providerOptions: { anthropic: thinking ? anthropicThinking(endpoint, thinking) : {} },
    };
  },

  async "google-generative-ai"(endpoint, { thinking, send }) {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return {
      model: createGoogleGenerativeAI(access(endpoint, send, "/v1beta"))(endpoint.modelId),
      providerOptions: { google: thinking ? googleThinking(endpoint, thinking) : {} },
    };
  },
};
