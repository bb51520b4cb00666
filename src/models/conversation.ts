// A conversation as Muster stores it, the same for every provider.
import type { JSONSchema7, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { parsedJson } from "../input/data.ts";
import { isMap } from "../input/fields.ts";
import type { Usage } from "./usage.ts";

/** Provider metadata, such as signatures, that must be sent back to the model that produced it. */
type Signed = { metadata?: SharedV3ProviderMetadata };

/** `input` is the model's raw text, and may be empty or invalid. `wasText`: the call was parsed from answer text. */
export type ToolCall = { type: "call"; id: string; name: string; input: string; wasText?: true } & Signed;

export type Part = ToolCall | ({ type: "text" | "reasoning"; text: string } & Signed);

export interface Answer {
  role: "assistant";
  model: string;
  parts: Part[];
  /** `malformed`: the model wrote a tool call that its server could not read. */
  finish: "stop" | "length" | "filtered" | "malformed";
  usage: Usage;
  /** Muster stopped reading it, so the server has reported no usage. */
  wasCutShort?: true;
}

/** A file that fits every provider's limits. */
export interface Picture {
  file: string;
  mediaType: string;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  text: string;
  isError: boolean;
  pictures?: Picture[] | undefined;
}

export type Message = { role: "user"; text: string } | Answer | ToolMessage;

export interface ToolOffer {
  name: string;
  description: string;
  parameters: JSONSchema7;
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolOffer[];
  /**
   * `call` requires a tool call. `schema` requires one as JSON text, which a server can enforce even for a model without
   * tool support: the arguments of the only tool, or else `{ name, arguments }`.
   */
  force?: "call" | "schema" | undefined;
  /** How many answers in a row have been cut off at the output limit. Each raises that limit, if the model allows. */
  truncations?: number | undefined;
  /** Receives the answer's text so far. A retry starts again from "". */
  onText?: ((text: string) => void) | undefined;
}

export const newCallId = (): string => `call_${crypto.randomUUID().slice(-12)}`;

export const callsOf = (answer: Answer): ToolCall[] => answer.parts.filter((part) => part.type === "call");

/** About the most that a model counts for one picture. */
const TOKENS_PER_PICTURE = 4000;

export const pictureTokensIn = (messages: readonly { role: string; pictures?: Picture[] | undefined }[]): number =>
  TOKENS_PER_PICTURE * messages.reduce((count, { pictures = [] }) => count + pictures.length, 0);

export const textOf = (answer: Pick<Answer, "parts">): string =>
  answer.parts
    .map((part) => (part.type === "text" ? part.text : ""))
    .join("")
    .trim();

/** A reviver for `JSON.parse`. A lone surrogate is legal JSON, but providers and many tools reject it. */
export function wellFormed(_key: string, value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (!isMap(value) || Object.keys(value).every((key) => key.isWellFormed())) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toWellFormed(), inner]));
}

/** The arguments of a call, or `undefined` if they are not a JSON object. */
export function argumentsOf(call: ToolCall): Record<string, unknown> | undefined {
  const value = parsedJson(call.input.trim() || "{}", wellFormed);
  return isMap(value) ? value : undefined;
}
