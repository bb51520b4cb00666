// Reads Discord's messages.
import { type APIMessage, type Channel, ChannelType, type Message, MessageReferenceType } from "discord.js";
import type { ChatRef, Content, InboundMessage } from "../adapter.ts";

export function chatRefOf(channel: Channel, senderId: string): ChatRef {
  const to = channel.id;
  if (channel.isDMBased()) return { kind: "direct", id: senderId, to };
  const parent = channel.isThread() ? channel.parent : channel;
  return {
    kind: "channel",
    id: (channel.isThread() && channel.parentId) || to,
    thread: channel.isThread() ? { kind: "thread", id: to } : undefined,
    guildId: channel.guildId,
    to,
    threadsAt: parent?.type === ChannelType.GuildText ? parent.id : undefined,
  };
}

/** A message can be fetched only through its channel. */
export const messageIdOf = (channelId: string, id: string): string => `${channelId} ${id}`;

interface Attachment {
  id: string;
  name: string;
  /** Discord strips a name down to ASCII, and keeps the rest here, without the extension. */
  title?: string | null | undefined;
  size: number;
  contentType?: string | null | undefined;
}

const nameOf = ({ name, title }: Attachment) => (title ? title + (/\.\w+$/.exec(name)?.[0] ?? "") : name);

/** Discord calls a TypeScript file a video, but gives it a charset. */
const mediaOf = ({ contentType }: Attachment) =>
  (["audio", "video"] as const).find(
    (kind) => contentType?.startsWith(`${kind}/`) && !contentType.includes("charset="),
  );

/** An attachment's URL expires within a day, so its reference names the message. */
const filesOf = (messageId: string, attachments: Attachment[]): Omit<Content, "text"> => ({
  files: attachments.flatMap((file) =>
    mediaOf(file) ? [] : { ref: `${messageId} ${file.id}`, name: nameOf(file), size: file.size },
  ),
  unsupported: attachments.map(mediaOf).find(Boolean),
});

/** A forward has nothing of its own, and a snapshot of the original. */
export const bodyOf = (message: APIMessage) => message.message_snapshots?.[0]?.message ?? message;

export function contentOf(message: APIMessage): Content {
  const { content, embeds = [], attachments } = bodyOf(message);
  const texts = [content, ...embeds.flatMap(({ title, description }) => [title, description])];
  const listed = attachments.map((file) => ({ ...file, name: file.filename, contentType: file.content_type }));
  return { text: texts.filter(Boolean).join("\n"), ...filesOf(messageIdOf(message.channel_id, message.id), listed) };
}

export function inboundOf(message: Message): InboundMessage | undefined {
  const { id, author, channel, client, content, mentions, system, attachments, reference, guild } = message;
  // A forward is read as a quote of itself: another's words, and the sender's files.
  const quotedId = reference?.type === MessageReferenceType.Forward ? id : reference?.messageId;
  const isEmpty = content.trim() === "" && attachments.size === 0 && quotedId !== id;
  if (author.bot || system || isEmpty) return undefined;
  // The list of suggestions offers the role that Discord makes for a bot under the bot's own name.
  const role = guild?.roles.botRoleFor(client.user);
  const text = content.replace(new RegExp(`<@(!?${client.user.id}${role ? `|&${role.id}` : ""})>`, "g"), "");
  return {
    kind: "text",
    id,
    senderId: author.id,
    room: chatRefOf(channel, author.id),
    mentionsBot: text !== content || mentions.repliedUser?.id === client.user.id,
    text: text.trim(),
    ...filesOf(messageIdOf(channel.id, id), [...attachments.values()]),
    quote: quotedId ? { id: messageIdOf(channel.id, quotedId) } : undefined,
  };
}
