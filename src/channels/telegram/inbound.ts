// Reads Telegram's updates.
import type { Chat, Message, Update, UserFromGetMe } from "grammy/types";
import type { ChatRef, Content, InboundMessage, Quote } from "../adapter.ts";

const UNSUPPORTED = {
  audio: ["voice", "audio"],
  video: ["video", "video_note", "animation"],
  other: ["location", "contact", "poll", "story", "paid_media"],
} as const;

/** A new bot's direct chat has the same id as the old bot's, and restarts its message ids. */
export const messageIdOf = (botId: number, { chat, message_id }: Pick<Message, "chat" | "message_id">): string =>
  `${botId} ${chat.id} ${message_id}`;

/** A reply in an ordinary group has a `message_thread_id` too, and the General topic has none. */
function chatRefOf(chat: Chat, message: Pick<Message, "is_topic_message" | "message_thread_id">): ChatRef {
  const id = String(chat.id);
  const topic = message.is_topic_message ? String(message.message_thread_id) : undefined;
  return {
    kind: chat.type === "private" ? "direct" : "group",
    id,
    thread: topic ? { kind: "topic", id: topic } : undefined,
    to: topic ? `${id}:topic:${topic}` : id,
    threadsAt: chat.is_forum ? id : undefined,
  };
}

function contentOf(message: Omit<Message, "reply_to_message">): Content {
  const { message_id: id, document, photo, text = message.caption ?? "" } = message;
  const kinds = Object.keys(UNSUPPORTED) as (keyof typeof UNSUPPORTED)[];
  const unsupported = kinds.find((kind) => UNSUPPORTED[kind].some((field) => message[field]));
  // A photo comes in several sizes, the largest last. An animation comes as a document too.
  const file = unsupported ? undefined : (document ?? photo?.at(-1));
  const name = document ? (document.file_name ?? `file-${id}`) : `photo-${id}.jpg`;
  return { text, unsupported, files: file && [{ ref: file.file_id, name, size: file.file_size }] };
}

const wordsAlone = (text: string): Quote => ({ id: "", message: { text, senderId: undefined, isOwn: false } });

function quoteOf({ reply_to_message: original, quote: part }: Message, bot: UserFromGetMe): Quote | undefined {
  // Every message in a topic counts as a reply to the one that opened it.
  if (!original || original.forum_topic_created)
    // Of a message in another chat, there is only the part that was quoted.
    return part && wordsAlone(part.text);
  const content = contentOf(original);
  const author = { senderId: original.from && String(original.from.id), isOwn: original.from?.id === bot.id };
  return { id: messageIdOf(bot.id, original), message: { ...content, ...author, text: part?.text ?? content.text } };
}

export function inboundOf({ message, callback_query: press }: Update, bot: UserFromGetMe): InboundMessage | undefined {
  if (press?.message && press.data) {
    const room = chatRefOf(press.message.chat, press.message);
    return { kind: "press", id: `press ${press.id}`, senderId: String(press.from.id), room, data: press.data };
  }
  if (!message?.from || message.from.is_bot) return undefined;
  const { text: written, files, unsupported } = contentOf(message);
  if (written.trim() === "" && !files && !unsupported) return undefined;
  const origin = message.forward_origin;
  // Another's words are no command of the sender's.
  const isAnothers = origin && !(origin.type === "user" && origin.sender_user.id === message.from.id);
  const typed = isAnothers ? "" : written;
  const [command, addressee] = /^\/\w+(?:@(\w+))?/.exec(typed) ?? [];
  if (addressee && addressee.toLowerCase() !== bot.username.toLowerCase()) return undefined;
  const text = typed.replace(new RegExp(`@${bot.username}\\b`, "gi"), "");
  const quote = isAnothers ? wordsAlone(written) : quoteOf(message, bot);
  return {
    kind: "text",
    id: messageIdOf(bot.id, message),
    senderId: String(message.from.id),
    room: chatRefOf(message.chat, message),
    mentionsBot: text !== typed || quote?.message?.isOwn || command !== undefined,
    text: text.trim(),
    files,
    unsupported,
    quote,
    albumId: message.media_group_id,
  };
}

/** Both the old chat and the new one say that a group has become a supergroup. */
export function moveOf({ message }: Update): [formerId: string, presentId: string] | undefined {
  const { chat, migrate_from_chat_id: former, migrate_to_chat_id: present } = message ?? {};
  return chat && (former || present) ? [String(former ?? chat.id), String(present ?? chat.id)] : undefined;
}
