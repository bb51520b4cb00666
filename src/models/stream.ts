// One try at one model. A provider's failure is a value, and nothing counts as an answer before a good finish.
import { randomUUID } from "node:crypto";
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import { APIS } from "./apis.ts";
import { type Answer, callsOf, type ModelRequest, type Part, textOf } from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Fault, faultOf } from "./faults.ts";
import { promptFor } from "./history.ts";
import type { CallContext } from "./model.ts";
import type { Usage } from "./usage.ts";

export interface CallOptions extends CallContext {
  model: LanguageModelV3;
  mask(text: string): string;
}

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

async function collect(stream: AsyncIterable<LanguageModelV3StreamPart>, onPart: (parts: Part[]) => void) {
  const parts: Part[] = [];
  const open = new Map<string, Extract<Part, { text: string }>>();
  let finish: Finish | undefined;
  for await (const event of stream) {
    switch (event.type) {
      case "text-start":
      case "reasoning-start": {
        const part: Part = {
          type: event.type === "text-start" ? "text" : "reasoning",
          text: "",
          metadata: event.providerMetadata,
        };
        open.set(`${part.type}:${event.id}`, part);
        parts.push(part);
        break;
      }
      case "text-delta":
      case "text-end":
      case "reasoning-delta":
      case "reasoning-end": {
        const part = open.get(`${event.type.replace(/-.*/, "")}:${event.id}`);
        if (!part) break;
        if ("delta" in event) part.text += event.delta;
        part.metadata = event.providerMetadata ?? part.metadata;
        break;
      }
      case "tool-call":
        parts.push({
          type: "call",
          id: event.toolCallId,
          name: event.toolName,
          input: event.input,
          metadata: event.providerMetadata,
        });
        break;
      case "error":
        throw event.error;
      case "finish":
        finish = event;
    }
    onPart(parts);
  }
  return { parts, finish };
}

/** Some servers leave a model's reasoning in its text. */
function splitReasoning(part: Part): Part[] {
  const match = part.type === "text" && /^\s*<think>([\s\S]*?)(?:<\/think>|$)([\s\S]*)/.exec(part.text);
  if (!match) return [part];
  const [, reasoning = "", text = ""] = match;
  return [
    { type: "reasoning", text: reasoning },
    { type: "text", text },
  ];
}

/** Ids may be missing, or repeat within an answer or between answers. */
function withOwnIds(parts: Part[], { messages }: ModelRequest): Part[] {
  const used = new Set(
    messages.flatMap((message) => (message.role === "assistant" ? callsOf(message) : [])).map(({ id }) => id),
  );
  return parts.map((part) => {
    if (part.type !== "call") return part;
    const id = part.id && !used.has(part.id) ? part.id : `call_${randomUUID().slice(-12)}`;
    used.add(id);
    return { ...part, id };
  });
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage, endpoint: Endpoint): Usage {
  const [input, output] = [inputTokens.total ?? 0, outputTokens.total ?? 0];
  const tokens = { input, output, cacheRead: inputTokens.cacheRead ?? 0, cacheWrite: inputTokens.cacheWrite ?? 0 };
  return { inputTokens: input, outputTokens: output, costUsd: input > 0 ? endpoint.costUsd(tokens) : null };
}

/** Servers have words of their own, some for a failure. One that is not known to be good ends no answer. */
function endingOf({ unified, raw = "" }: Finish["finishReason"]): Answer["finish"] | undefined {
  if (unified === "length" || /length|max_tokens/i.test(raw)) return "length";
  if (unified === "content-filter" || /sensitive|safety/i.test(raw)) return "filtered";
  const isGood = /^(stop|eos|end|complete|finish|tool_)/i.test(raw);
  return unified === "stop" || unified === "tool-calls" || (unified === "other" && isGood) ? "stop" : undefined;
}

/** Only compatible servers get a schema: the others all honour a forced call. */
function forcing({ force, tools: [tool] }: ModelRequest, { api }: Endpoint): Partial<LanguageModelV3CallOptions> {
  if (!force || !tool) return {};
  if (force === "call" || api !== "openai-completions") return { toolChoice: { type: "required" } };
  return { responseFormat: { type: "json", name: tool.name, schema: tool.parameters } };
}

export async function streamAnswer(
  endpoint: Endpoint,
  request: ModelRequest,
  options: CallOptions,
): Promise<Answer | Fault> {
  options.signal.throwIfAborted();
  const call = new AbortController();
  const abort = () => call.abort();
  const silence = setTimeout(abort, endpoint.silenceMs);
  options.signal.addEventListener("abort", abort);
  let hadOutput = false;
  try {
    const { stream } = await options.model.doStream({
      prompt: promptFor(request, endpoint),
      tools: request.tools.map(({ name, description, parameters }) => ({
        type: "function",
        name,
        description,
        inputSchema: parameters,
        // The Responses API is strict unless told otherwise, and then refuses optional arguments.
        strict: endpoint.api === "openai-responses" ? false : undefined,
      })),
      ...forcing(request, endpoint),
      maxOutputTokens: endpoint.maxOutputTokens,
      providerOptions: APIS[endpoint.api].options(endpoint, options.thinking, request.force !== undefined),
      abortSignal: call.signal,
    });
    const { parts, finish } = await collect(stream, (soFar) => {
      silence.refresh();
      hadOutput ||= soFar.length > 0;
      options.onProgress?.();
      request.onText?.(textOf({ parts: soFar.flatMap(splitReasoning) }));
    });
    const ending = finish && endingOf(finish.finishReason);
    if (!ending) return { kind: "transient", hadOutput, cause: options.t.model.unfinished(finish?.finishReason.raw) };
    return {
      role: "assistant",
      model: endpoint.name,
      parts: withOwnIds(parts.flatMap(splitReasoning), request),
      finish: ending,
      usage: usageOf(finish.usage, endpoint),
    };
  } catch (error) {
    options.signal.throwIfAborted();
    if (call.signal.aborted)
      return { kind: "transient", hadOutput, cause: options.t.model.silent(endpoint.silenceMs / 1000) };
    return { ...faultOf(error, options.mask), hadOutput };
  } finally {
    clearTimeout(silence);
    options.signal.removeEventListener("abort", abort);
  }
}
