// Assembles an answer from a provider package's stream.
import type { LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { parsedJson } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { callsOf, type ModelRequest, newCallId, type Part } from "../conversation.ts";

export type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** How the model families open and close their reasoning. */
const OPENED =
  /^\s*(?:<((?:\w+:)?(?:think|thinking|thought))>([\s\S]*?)(?:<\/\1>|$)|(?:\[THINK\]|◁think▷)([\s\S]*?)(?:\[\/THINK\]|◁\/think▷|$))/;
/** Also matches code, so that a tag inside it is skipped. A tag between spaces or quotes is only being mentioned. */
const CODE_OR_CLOSING = /```[\s\S]*?```|`[^`\n]*`|(<\/(?:\w+:)?think>(?=\s*\n|\s*$)|(?<![ "'“])<\/(?:\w+:)?think>)/g;

/**
 * Some servers leave a model's reasoning in its text. Where the chat template has written the opening tag, only the
 * closing one is there, and if the server has taken the reasoning out, that tag may still lead the text.
 */
function splitReasoning(text: string, mayHoldReasoning: boolean): [reasoning: string, text: string] | undefined {
  const opened = OPENED.exec(text);
  if (opened) return [opened[2] ?? opened[3] ?? "", text.slice(opened[0].length)];
  const closing = text.includes("think>") ? [...text.matchAll(CODE_OR_CLOSING)].find(([, tag]) => tag) : undefined;
  if (!closing) return undefined;
  const before = text.slice(0, closing.index);
  const isReasoning = before.trim() === "" || (mayHoldReasoning && !before.includes("<think>") && !parsedJson(text));
  return isReasoning ? [before, text.slice(closing.index + closing[0].length)] : undefined;
}

/** Some servers encode a call's arguments twice. */
function decodedOnce(input: string): string {
  const inner = input.startsWith('"') ? parsedJson(input) : undefined;
  return typeof inner === "string" && isMap(parsedJson(inner)) ? inner : input;
}

export class Parts {
  finish: Finish | undefined;
  hasOutput = false;
  hasCall = false;
  outputBytes = 0;
  isReasoning = false;
  private readonly parts: Part[] = [];
  private readonly open = new Map<string, Extract<Part, { text: string }>>();
  private readonly inputs = new Map<string, string>();

  /** Returns whether the event was part of the answer. */
  add(event: LanguageModelV3StreamPart): boolean {
    if ("delta" in event) this.outputBytes += Buffer.byteLength(event.delta);
    this.hasCall ||= event.type.startsWith("tool-");
    switch (event.type) {
      case "text-start":
      case "reasoning-start": {
        const type = event.type === "text-start" ? "text" : "reasoning";
        const part: Part = { type, text: "", metadata: event.providerMetadata };
        this.open.set(`${type}:${event.id}`, part);
        this.parts.push(part);
        break;
      }
      case "text-delta":
      case "text-end":
      case "reasoning-delta":
      case "reasoning-end": {
        const part = this.open.get(`${event.type.replace(/-.*/, "")}:${event.id}`);
        if (!part) break;
        if ("delta" in event) part.text += event.delta;
        part.metadata = event.providerMetadata ?? part.metadata;
        break;
      }
      case "tool-input-start":
        break;
      case "tool-input-delta":
        this.inputs.set(event.id, (this.inputs.get(event.id) ?? "") + event.delta);
        break;
      case "tool-call": {
        // OpenRouter's package returns `{}` for invalid arguments, and the tool must not run with those.
        const input = (event.input === "{}" && this.inputs.get(event.toolCallId)) || event.input;
        const { toolCallId: id, toolName: name, providerMetadata: metadata } = event;
        this.parts.push({ type: "call", id, name, input: decodedOnce(input), metadata });
        break;
      }
      case "error":
        throw event.error;
      case "finish":
        this.finish = event;
        return false;
      default:
        return false;
    }
    this.hasOutput = true;
    this.isReasoning = event.type === "reasoning-start" || event.type === "reasoning-delta";
    return true;
  }

  soFar(): Part[] {
    const hasReasoning = this.parts.some(({ type }) => type === "reasoning");
    return this.parts.flatMap((part): Part[] => {
      const split = part.type === "text" && !part.metadata && splitReasoning(part.text, !hasReasoning);
      if (!split) return [part];
      return [
        { type: "reasoning", text: split[0] },
        { type: "text", text: split[1] },
      ];
    });
  }

  /** The parts as they are stored. Ids may be missing, or repeat within an answer or between answers. */
  final({ messages }: ModelRequest): Part[] {
    const answers = messages.filter((message) => message.role === "assistant");
    const used = new Set(answers.flatMap(callsOf).map(({ id }) => id));
    const parts = this.soFar().map((part): Part => {
      if (part.type !== "call") return { ...part, text: part.text.toWellFormed() };
      const id = part.id && !used.has(part.id) ? part.id : newCallId();
      used.add(id);
      return { ...part, id, name: part.name.toWellFormed(), input: part.input.toWellFormed() };
    });
    return withReasoningDetails(parts, this.finish);
  }
}

/** OpenRouter's encrypted reasoning is complete only at the finish, and may come with no reasoning part. */
function withReasoningDetails(parts: Part[], finish: Finish | undefined): Part[] {
  const reasoning_details = finish?.providerMetadata?.openrouter?.reasoning_details;
  if (!Array.isArray(reasoning_details) || reasoning_details.length === 0) return parts;
  const text = parts.map((part) => (part.type === "reasoning" ? part.text : "")).join("");
  const rest = parts.filter(({ type }) => type !== "reasoning").map((part) => ({ ...part, metadata: undefined }));
  return [{ type: "reasoning", text, metadata: { openrouter: { reasoning_details } } }, ...rest];
}
