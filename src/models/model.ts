// One model, ready to be called. Waiting for it and falling back to another are the chain's business.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Config } from "../config/config.ts";
import type { Thinking } from "../config/schema.ts";
import type { Agent } from "../config/team.ts";
import type { Messages } from "../i18n/messages.ts";
import { APIS } from "./apis.ts";
import type { Answer, ModelRequest } from "./conversation.ts";
import { endpointOf } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { type Meter, metered } from "./meter.ts";
import { SCRIPTED_MODEL, scriptedAnswer } from "./scripted.ts";
import { streamAnswer } from "./stream.ts";

export interface CallContext {
  thinking: Thinking | undefined;
  signal: AbortSignal;
  meter: Meter;
  t: Messages;
  /** The same for all calls of one conversation, for providers that route a call to its cache by a key. */
  cacheKey?: string | undefined;
  /** Called whenever the provider shows that it is at work on the answer. */
  onProgress?: (() => void) | undefined;
}

export interface Model {
  /** `provider/model`. */
  name: string;
  baseUrl: string;
  apiKey: string | undefined;
  contextWindow: number | undefined;
  /** How much input fits beside the longest answer. */
  inputTokenLimit: number | undefined;
  /** An outside agent, which may rightly be silent for long while its own tools run. */
  isAgent?: true;
  hasPrice(): boolean;
  /** Sends again at once only what it can put right by itself, such as a parameter that the server has refused. */
  answer(request: ModelRequest, context: CallContext): Promise<Answer | Fault>;
}

/** Throws a `Refusal` if the model cannot be called under this config. */
export async function openModel(config: Config, agent: Agent, name: string, send: typeof fetch): Promise<Model> {
  if (name === SCRIPTED_MODEL) {
    const answer: Model["answer"] = (request, { signal }) => scriptedAnswer(request, signal);
    const limits = { contextWindow: undefined, inputTokenLimit: undefined };
    return { name, baseUrl: "", apiKey: undefined, ...limits, hasPrice: () => true, answer };
  }
  const endpoint = await endpointOf(config, agent, name);
  const mask = (text: string) => config.secrets.mask(text);
  let connecting: Promise<LanguageModelV3> | undefined;
  async function answer(request: ModelRequest, context: CallContext): Promise<Answer | Fault> {
    connecting ??= APIS[endpoint.api].connect(endpoint, send);
    const options = { ...context, model: await connecting, mask };
    const reply = await metered(endpoint, request, context, (limited) => streamAnswer(limited, request, options));
    const isForcingRefused = "kind" in reply && reply.kind === "forcing" && request.force;
    return isForcingRefused ? answer({ ...request, force: undefined }, context) : reply;
  }
  return {
    name: endpoint.name,
    baseUrl: endpoint.baseUrl,
    apiKey: endpoint.apiKey,
    contextWindow: endpoint.contextWindow,
    inputTokenLimit: endpoint.contextWindow && endpoint.contextWindow - endpoint.maxOutputTokens,
    hasPrice: () => endpoint.costUsd({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 }) !== null,
    answer,
  };
}
