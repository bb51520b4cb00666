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
  size: number;
  type: string | null | undefined;
}

/** An attachment's URL expires within a day, so its reference names the message. */
function filesOf(messageId: string, attachments: Attachment[]): Omit<Content, "text"> {
  const mediaOf = ({ type }: Attachment) => (["audio", "video"] as const).find((kind) => type?.startsWith(`${kind}/`));
  const files = attachments.filter((file) => !mediaOf(file));
  return {
    files: files.map(({ id, name, size }) => ({ ref: `${messageId} ${id}`, name, size })),
    unsupported: attachments.map(mediaOf).find(Boolean),
  };
}

/** Discord strips a file's name down to ASCII, and keeps the rest, without the extension, as its title. */
const nameOf = (filename: string, title: string | null | undefined) =>
  title ? title + (/\.\w+$/.exec(filename)?.[0] ?? "") : filename;

export function contentOf({ id, channel_id, content, embeds = [], attachments }: APIMessage): Content {
  const texts = [content, ...embeds.flatMap(({ title, description }) => [title, description])];
  const listed = attachments.map(({ id, filename, title, size, content_type: type }) => {
    return { id, name: nameOf(filename, title), size, type };
  });
  return { text: texts.filter(Boolean).join("\n"), ...filesOf(messageIdOf(channel_id, id), listed) };
}

export function inboundOf(message: Message): InboundMessage | undefined {
  const { id, author, channel, client, content, mentions, system, attachments, reference, guild } = message;
  if (author.bot || system || (content.trim() === "" && attachments.size === 0)) return undefined;
  // The list of suggestions offers the role that Discord makes for a bot under the bot's own name.
  const role = guild?.roles.botRoleFor(client.user);
  const text = content.replace(new RegExp(`<@(!?${client.user.id}${role ? `|&${role.id}` : ""})>`, "g"), "");
  const listed = attachments.map(({ id, name, title, size, contentType: type }) => {
    return { id, name: nameOf(name, title), size, type };
  });
  const repliesTo = reference?.type !== MessageReferenceType.Forward && reference?.messageId;
  return {
    kind: "text",
    id,
    senderId: author.id,
    room: chatRefOf(channel, author.id),
    mentionsBot: text !== content || mentions.repliedUser?.id === client.user.id,
    text: text.trim(),
    ...filesOf(messageIdOf(channel.id, id), listed),
    quote: repliesTo ? { id: messageIdOf(channel.id, repliesTo) } : undefined,
  };
}
