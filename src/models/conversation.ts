// A conversation as Muster stores it, the same for every provider.
import type { JSONSchema7, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { isMap } from "../input/fields.ts";
import type { Usage } from "./usage.ts";

/** Signatures and the like, which the model that gave them needs back. */
type Signed = { metadata?: SharedV3ProviderMetadata };

/** `input` is as the model wrote it, and may be empty or broken. `wasText`: it was read out of the text. */
export type ToolCall = { type: "call"; id: string; name: string; input: string; wasText?: true } & Signed;

export type Part = ToolCall | ({ type: "text" | "reasoning"; text: string } & Signed);

export interface Answer {
  role: "assistant";
  model: string;
  parts: Part[];
  /** `malformed`: the model wrote a tool call that its server could not read. */
  finish: "stop" | "length" | "filtered" | "malformed";
  usage: Usage;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  text: string;
  isError: boolean;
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
   * Holds the model to its one tool. `call` demands a call. `schema` demands the arguments as text, which a server
   * can enforce even for a model that it cannot give tools to.
   */
  force?: "call" | "schema" | undefined;
  /** How many answers in a row have been cut off at the output limit. Each raises that limit, if the model allows. */
  truncations?: number | undefined;
  /** Gets the text of the answer so far. It starts again from nothing on another try. */
  onText?: ((text: string) => void) | undefined;
}

export const callsOf = (answer: Answer): ToolCall[] => answer.parts.filter((part) => part.type === "call");

export const textOf = (answer: Pick<Answer, "parts">): string =>
  answer.parts
    .map((part) => (part.type === "text" ? part.text : ""))
    .join("")
    .trim();

/** A reviver for `JSON.parse`. Half a surrogate pair is legal JSON, but providers and many tools refuse it. */
export function wellFormed(_key: string, value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (!isMap(value) || Object.keys(value).every((key) => key.isWellFormed())) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toWellFormed(), inner]));
}

/** The arguments of a call, or `undefined` if they are not a JSON object. */
export function argumentsOf(call: ToolCall): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(call.input.trim() || "{}", wellFormed);
    return isMap(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
