// Writes a stored conversation as a prompt. Whatever was stored, the prompt is one that providers accept:
// each call has valid arguments, an id of its own and exactly one result, and no message is empty.
import type { LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { prompt } from "../assets.ts";
import {
  type Answer,
  argumentsOf,
  callsOf,
  type ModelRequest,
  type Part,
  type ToolCall,
  type ToolMessage,
} from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";

type AssistantMessage = Extract<LanguageModelV3Message, { role: "assistant" }>;

const CACHE_MARKER = { anthropic: { cacheControl: { type: "ephemeral" } } };
/** These refuse an answer that comes back with no reasoning, even another model's, and take an empty text for none. */
const NEEDS_REASONING = ["deepseek", "moonshot"];
const BLANK_REASONING = { openaiCompatible: { reasoning_content: " " } };

/** The package for compatible servers gives Gemini's signature under one name, and looks for it under another. */
const signatureOf = ({ metadata }: Part) =>
  metadata?.compatible ? { ...metadata, google: metadata.compatible } : metadata;

function exchange(answer: Answer, position: number, results: Map<string, ToolMessage>, endpoint: Endpoint) {
  const isOwn = answer.model === endpoint.name;
  const calls = callsOf(answer);
  const needsReasoning = NEEDS_REASONING.includes(endpoint.providerId);
  // Providers disagree on what an id may look like, so a model sees only its own ids or plain ones.
  const naming = (call: ToolCall) => ({
    toolCallId: isOwn ? call.id : `call_${position}_${calls.indexOf(call)}`,
    toolName: call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
  });

  const content = answer.parts.flatMap((part): AssistantMessage["content"] => {
    const providerOptions = isOwn ? signatureOf(part) : undefined;
    if (part.type === "call")
      return [{ type: "tool-call", ...naming(part), input: argumentsOf(part) ?? {}, providerOptions }];
    const isSent = part.type === "text" ? part.text.trim() !== "" : isOwn && (calls.length > 0 || needsReasoning);
    return isSent ? [{ type: part.type, text: part.text.toWellFormed(), providerOptions }] : [];
  });
  if (content.every(({ type }) => type === "reasoning")) content.push({ type: "text", text: prompt("empty-answer") });
  const assistant: AssistantMessage = { role: "assistant", content };
  if (needsReasoning && !content.some((part) => part.type === "reasoning" && part.text))
    assistant.providerOptions = BLANK_REASONING;
  if (calls.length === 0) return [assistant];

  const tool: LanguageModelV3Message = {
    role: "tool",
    content: calls.map((call) => {
      const { text, isError } = results.get(call.id) ?? { text: prompt("tool-not-run"), isError: true };
      const output = { type: isError ? "error-text" : "text", value: text.toWellFormed() } as const;
      return { type: "tool-result", ...naming(call), output };
    }),
  };
  return [assistant, tool];
}

export function promptFor({ system, messages }: ModelRequest, endpoint: Endpoint): LanguageModelV3Prompt {
  const results = new Map(messages.flatMap((message) => (message.role === "tool" ? [[message.callId, message]] : [])));
  const sent: LanguageModelV3Prompt = [{ role: "system", content: system }];
  for (const [position, message] of messages.entries()) {
    if (message.role === "assistant") sent.push(...exchange(message, position, results, endpoint));
    if (message.role !== "user") continue;
    // Many local models' templates insist that the roles alternate.
    const last = sent.at(-1);
    const open = last?.role === "user" ? last.content[0] : undefined;
    if (open?.type === "text") open.text += `\n\n${message.text.toWellFormed()}`;
    else sent.push({ role: "user", content: [{ type: "text", text: message.text.toWellFormed() }] });
  }
  if (endpoint.api === "anthropic-messages") {
    for (const message of [sent[0], sent.at(-1)]) if (message) message.providerOptions = CACHE_MARKER;
  }
  return sent;
}
