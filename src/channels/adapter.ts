// What Muster needs of a channel. To add one, write a `ChannelAdapter` and add a line to `adapters.ts`.
import type { Environment } from "../config/home.ts";
import type { ChannelAddress } from "../outbox/addresses.ts";
import type { Block } from "./outbound/markdown.ts";

type To = ChannelAddress["to"];

export interface Button {
  label: string;
  /** Comes back in a press. At most 64 bytes. */
  data: string;
}

export interface Outgoing {
  /** The same in every try, for a channel that can tell a repeat. */
  id: string;
  /** As it was written, for when the formatting is refused. */
  text: string;
  blocks: Block[];
  buttons: Button[];
  about: Record<string, string> | undefined;
}

export interface OutgoingFile {
  id: string;
  name: string;
  bytes: Buffer;
}

/** Where something was said. */
export interface ChatRef {
  kind: "direct" | "group" | "channel";
  /** For a direct chat, the person's. For a thread, that of the chat around it. */
  id: string;
  thread?: { kind: "thread" | "topic"; id: string } | undefined;
  guildId?: string | undefined;
  to: To;
  threadsAt?: To | undefined;
  /** If the chat has moved, the fields above keep its first id, and these have the present one. */
  moved?: { id: string; to: To } | undefined;
}

export interface RemoteFile {
  /** What `download` needs. It must not expire. */
  ref: string;
  /** As the sender gave it. */
  name: string;
  size?: number | undefined;
}

/** What a person has put into a message. */
export interface Content {
  text: string;
  files?: RemoteFile[] | undefined;
  /** Something in it that Muster does not take. */
  unsupported?: "audio" | "video" | "other" | undefined;
}

export interface QuotedMessage extends Content {
  senderId: string | undefined;
  /** The bot itself has sent it. */
  isOwn: boolean;
}

export interface Quote {
  /** The id that `send` has returned, if the message is the bot's. */
  id: string;
  /** Without it, `fetchQuoted` is asked. */
  message?: QuotedMessage | undefined;
  /** The platform makes every message in a thread a reply to this one. */
  isThreadRoot?: boolean | undefined;
}

interface Posted extends Content {
  kind: "text";
  mentionsBot: boolean;
  /** The messages that share it are one album. */
  albumId?: string | undefined;
  quote?: Quote | undefined;
}

export type InboundMessage = { id: string; senderId: string; room: ChatRef } & (
  | Posted
  | { kind: "press"; data: string }
);

export interface InboundListener {
  /** When this settles, the message is stored with the references to its files. Calls are stored in their order. */
  onInbound(arrival: InboundMessage): Promise<void>;
  /** Waits for the files too. After that the messages may be acknowledged: what is still missing is fetched later. */
  filesStored(maxWaitMs: number): Promise<void>;
  onMoved(formerId: string, presentId: string): Promise<void>;
  connected(botName: string): void;
  /** For a channel that does not keep what was missed: the last message that has been seen in each known chat. */
  cursors(): Promise<Map<To, string>>;
}

export interface Fault {
  cause: string;
  /** The channel will never do this, so there is no use in trying again. */
  isFinal?: boolean;
  retryAfterMs?: number | undefined;
  /** The chat's new id. */
  movedTo?: string | undefined;
}

export interface ChannelAdapter {
  /** In UTF-16 code units. */
  maxLength: number;
  /** Whether a text within `maxLength` can still be sent once it is formatted. */
  fits?(blocks: Block[]): boolean;
  /** Returns the message's id, if it can be replied to. */
  send(to: To, message: Outgoing, signal: AbortSignal): Promise<string | undefined>;
  sendFile?(to: To, file: OutgoingFile, signal: AbortSignal): Promise<string>;
  /** Returns the thread's `to`. */
  openThread?(at: To, thread: { id: string; name: string }, signal: AbortSignal): Promise<To>;
  /** Proves the token, and returns the bot's name. */
  identify?(signal: AbortSignal): Promise<string>;
  /** The permissions that the bot needs and does not have. */
  missingPermissions?(signal: AbortSignal): Promise<string[]>;
  /** Goes on until it is aborted or fails. */
  listen?(inbound: InboundListener, signal: AbortSignal): Promise<void>;
  download?(ref: string, signal: AbortSignal): Promise<Response>;
  fetchQuoted?(id: string, signal: AbortSignal): Promise<QuotedMessage>;
  faultOf(error: unknown): Fault;
}

export interface Credentials {
  /** The account's path in the config. */
  key: string;
  token: string;
  appId: string | undefined;
  apiRoot: string | undefined;
  headers: Record<string, string>;
  /** It honours the proxy variables in `env`. */
  fetch: typeof fetch;
  env: Environment;
}
