// What Muster needs of a channel. To add one, write a `ChannelAdapter` and add a line to `adapters.ts`.
import type { ChannelAddress } from "../outbox/addresses.ts";

export interface Button {
  label: string;
  /** Comes back in a press. */
  data: string;
}

export interface Outgoing {
  /** The same in every try, for a channel that can tell a repeat. */
  id: string;
  text: string;
  buttons: Button[];
  about: Record<string, string> | undefined;
}

/** Where something was said. */
export interface ChatRef {
  kind: "direct" | "group" | "channel";
  /** For a direct chat, the person's. For a thread, that of the chat around it. */
  id: string;
  thread?: { kind: "thread" | "topic"; id: string } | undefined;
  guildId?: string | undefined;
  to: ChannelAddress["to"];
  threadsAt?: ChannelAddress["to"] | undefined;
}

export type InboundMessage = { id: string; senderId: string; room: ChatRef } & (
  | { kind: "text"; text: string; mentionsBot: boolean }
  /** A voice message, say. */
  | { kind: "other"; mentionsBot: boolean }
  | { kind: "press"; data: string }
);

export interface InboundListener {
  /** When this settles it is stored, and may be acknowledged. */
  onInbound(arrival: InboundMessage): Promise<void>;
  connected(botName: string): void;
  /** For a channel that does not keep what was missed: the last message that has been seen in each known chat. */
  cursors(): Promise<Map<ChannelAddress["to"], string>>;
}

export interface Fault {
  cause: string;
  /** The channel will never take this, so there is no use in trying again. */
  isFinal?: boolean;
  retryAfterMs?: number | undefined;
}

export interface ChannelAdapter {
  /** In UTF-16 code units. */
  maxLength: number;
  send(to: ChannelAddress["to"], message: Outgoing, signal: AbortSignal): Promise<void>;
  /** Returns the thread's `to`. */
  openThread?(at: ChannelAddress["to"], name: string, signal: AbortSignal): Promise<ChannelAddress["to"]>;
  /** Proves the token, and returns the bot's name. */
  identify?(signal: AbortSignal): Promise<string>;
  /** Goes on until it is aborted or fails. */
  listen?(inbound: InboundListener, signal: AbortSignal): Promise<void>;
  faultOf(error: unknown): Fault;
}

export interface Credentials {
  token: string;
  apiRoot: string | undefined;
  headers: Record<string, string>;
  fetch: typeof fetch;
}

/** What a failure to connect says is mostly in its cause. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? rootCause(error.cause) : error.message || ("code" in error ? String(error.code) : error.name);
}

export const backoffMs = (failures: number, longestMs: number): number => Math.min(500 * 2 ** failures, longestMs);
