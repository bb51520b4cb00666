// Writes a stored conversation as a prompt. Whatever was stored, the prompt is one that providers accept:
// each call has valid arguments, an id of its own and exactly one result, and no message is empty.
import fs from "node:fs";
import type { LanguageModelV3Message, LanguageModelV3Prompt, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { prompt } from "../../assets.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import type { Answer, ModelRequest, Part, ToolCall, ToolMessage } from "../conversation.ts";
import { argumentsOf, callsOf, textOf } from "../conversation.ts";
import type { Endpoint } from "../endpoint.ts";
import { DIALECTS } from "./dialects.ts";

type AssistantMessage = Extract<LanguageModelV3Message, { role: "assistant" }>;
type ResultsById = Map<string, ToolMessage>;

const orBlank = (text: string) => (text.trim() ? text.toWellFormed() : prompt("agent/empty-message"));

const toolNameOf = ({ name }: ToolCall) => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

/** The package for compatible servers returns Gemini's signature under one name, and reads it under another. */
const signatureOf = ({ metadata }: Part) =>
  metadata?.compatible ? { ...metadata, google: metadata.compatible } : metadata;

function keepsReasoning(answer: Answer, { dialect }: Endpoint): boolean {
  if (callsOf(answer).length > 0) return true;
  // OpenAI refuses a reasoning item that has lost the item which followed it.
  return DIALECTS[dialect].reasoning !== undefined && (dialect !== "openai" || textOf(answer) !== "");
}

/** Chat completions take pictures only from the user, so for every provider they follow the results in such a message. */
function picturesIn(answer: Answer, results: ResultsById, { seesPictures }: Endpoint): LanguageModelV3Message[] {
  const note = (name: string, call: ToolCall) => ({
    type: "text" as const,
    text: `<muster-note>${prompt(name, { name: toolNameOf(call) })}</muster-note>`,
  });
  const content = callsOf(answer).flatMap((call) => {
    const { pictures } = results.get(call.id) ?? {};
    if (!pictures) return [];
    if (seesPictures === false) return [note("agent/cannot-see", call)];
    const parts = pictures.flatMap(
      ({ file, mediaType }) =>
        orUndefined(() => ({ type: "file" as const, mediaType, data: fs.readFileSync(file) })) ?? [],
    );
    return [note(parts.length > 0 ? "agent/pictures" : "agent/pictures-gone", call), ...parts];
  });
  if (content.length === 0) return [];
  // A server for a model that cannot see may take only a plain string.
  const texts = content.flatMap((part) => (part.type === "text" ? part.text : []));
  return [
    { role: "user", content: texts.length < content.length ? content : [{ type: "text", text: texts.join("\n") }] },
  ];
}

function exchange(answer: Answer, position: number, results: ResultsById, endpoint: Endpoint, isOwn: boolean) {
  const calls = callsOf(answer);
  const hasReasoning = isOwn && keepsReasoning(answer, endpoint);
  // Providers disagree on what an id may look like, so a model sees only its own ids or plain ones.
  const naming = (call: ToolCall) => ({
    toolCallId: isOwn ? call.id.toWellFormed() : `call_${position}_${calls.indexOf(call)}`,
    toolName: toolNameOf(call),
  });

  const content = answer.parts.flatMap((part): AssistantMessage["content"] => {
    const providerOptions = isOwn ? signatureOf(part) : undefined;
    if (part.type === "call")
      return [{ type: "tool-call", ...naming(part), input: argumentsOf(part) ?? {}, providerOptions }];
    const isSent = part.type === "text" ? part.text.trim() !== "" : hasReasoning;
    return isSent ? [{ type: part.type, text: part.text.toWellFormed(), providerOptions }] : [];
  });
  // Anthropic refuses a message that ends in thinking.
  if (calls.length === 0 && content.at(-1)?.type !== "text")
    content.push({ type: "text", text: prompt("agent/empty-answer") });
  const isBare = !content.some((part) => part.type === "reasoning" && part.text);
  if (isBare && DIALECTS[endpoint.dialect].reasoning === "required") content.unshift({ type: "reasoning", text: " " });
  const assistant: AssistantMessage = { role: "assistant", content };
  if (calls.length === 0) return [assistant];

  const tool: LanguageModelV3Message = {
    role: "tool",
    content: calls.map((call) => {
      const { text, isError } = results.get(call.id) ?? { text: prompt("tool/not-run"), isError: true };
      const output = { type: isError ? "error-text" : "text", value: orBlank(text) } as const;
      return { type: "tool-result", ...naming(call), output };
    }),
  };
  return [assistant, tool, ...picturesIn(answer, results, endpoint)];
}

/**
 * Marks the system text, the end of this request, and the end of the one before it. A provider looks only some twenty
 * blocks back from a marker for what it has cached, and one step with many calls has more.
 */
function markForCache(sent: LanguageModelV3Prompt, marker: SharedV3ProviderOptions): void {
  const lastAnswer = sent.findLastIndex(({ role }) => role === "assistant");
  for (const message of [sent[0]?.role === "system" ? sent[0] : undefined, sent[lastAnswer - 1], sent.at(-1)]) {
    const marked = message?.role === "system" ? message : message?.content.at(-1);
    if (marked && message?.role !== "assistant") marked.providerOptions = marker;
  }
}

/** `isSigned`: the model's own answers are sent back with their reasoning and signatures. */
export function promptFor({ system, messages }: ModelRequest, endpoint: Endpoint, isSigned: boolean) {
  const results = new Map(messages.flatMap((message) => (message.role === "tool" ? [[message.callId, message]] : [])));
  const sent: LanguageModelV3Prompt = system.trim() ? [{ role: "system", content: system.toWellFormed() }] : [];
  for (const [position, message] of messages.entries()) {
    if (message.role === "assistant")
      sent.push(...exchange(message, position, results, endpoint, isSigned && message.model === endpoint.name));
    if (message.role !== "user") continue;
    // Many local models' templates insist that the roles alternate.
    const last = sent.at(-1);
    const open = last?.role === "user" ? last.content.at(-1) : undefined;
    if (open?.type === "text") open.text += `\n\n${orBlank(message.text)}`;
    else if (last?.role === "user") last.content.push({ type: "text", text: orBlank(message.text) });
    else sent.push({ role: "user", content: [{ type: "text", text: orBlank(message.text) }] });
  }
  const marker = DIALECTS[endpoint.dialect].cacheMarker?.(endpoint);
  if (marker) markForCache(sent, marker);
  return sent;
}
