// Reads Feishu's events and messages.
import { normalize, type RawMessageEvent } from "@larksuiteoapi/node-sdk";
import * as z from "zod";
import type { ChatRef, Content, InboundMessage } from "../adapter.ts";

export interface Bot {
  openId: string;
  name: string;
}

const UNSUPPORTED: Record<string, Content["unsupported"]> = {
  audio: "audio",
  media: "video",
  folder: "other",
  merge_forward: "other",
};
const IGNORED = ["sticker", "system"];

/** Where the SDK notes a picture or a file in a message's text. */
const RESOURCE_MARKS = /!\[image\]\(img_[\w-]+\)|<file key="[^>]*\/>/g;

type Message = Pick<RawMessageEvent["message"], "message_id" | "message_type" | "content">;

/** In the text, each mention is a key such as `@_user_1`. In rich text, the SDK puts another `@` before it. */
export async function contentOf(message: Message, mentions: { key: string; name?: string }[]): Promise<Content> {
  const { message_id: id, message_type: type } = message;
  if (UNSUPPORTED[type]) return { text: "", unsupported: UNSUPPORTED[type] };
  // Given the mentions, the SDK would also collapse the spaces of pasted code.
  const bare = { message_id: id, message_type: type, content: message.content, chat_id: "", chat_type: "p2p" as const };
  const { content, resources } = await normalize(
    { sender: { sender_id: {} }, message: bare },
    { botIdentity: { openId: "", name: "" } },
  );
  const named = content.replace(
    /@?(@_user_\d+)/g,
    (_, key) => `@${mentions.find((one) => one.key === key)?.name ?? key.slice(1)}`,
  );
  // In rich text, a resource that is no picture is a video.
  const taken = resources.filter((resource) => type === "file" || resource.type === "image");
  return {
    text: (resources.length > 0 ? named.replace(RESOURCE_MARKS, "") : named).trim(),
    files: taken.map(({ type, fileKey, fileName }) => ({
      ref: `${id} ${fileKey} ${type}`,
      name: fileName ?? `picture-${fileKey.replace(/\W/g, "").slice(-6)}`,
    })),
    unsupported: taken.length < resources.length ? "video" : undefined,
  };
}

/** A thread is known by its first message, since a reply to that is the only way to write in it. */
function chatRefOf(chatId: string, rootId: string | undefined, directWith?: string): ChatRef {
  return {
    kind: directWith ? "direct" : "group",
    id: directWith ?? chatId,
    thread: rootId ? { kind: "topic", id: rootId } : undefined,
    to: rootId ? `${chatId}:topic:${rootId}` : chatId,
    threadsAt: chatId,
  };
}

export async function inboundOf({ sender, message }: RawMessageEvent, bot: Bot): Promise<InboundMessage | undefined> {
  const { message_id: id, chat_id: chatId, parent_id: parentId, mentions = [] } = message;
  const senderId = sender.sender_id?.open_id;
  if (!senderId || sender.sender_type !== "user" || IGNORED.includes(message.message_type)) return undefined;
  const { text, ...content } = await contentOf(message, mentions);
  const mention = mentions.find(({ id }) => id.open_id === bot.openId);
  const rootId = message.thread_id ? message.root_id || id : undefined;
  return {
    kind: "text",
    id,
    senderId,
    room: chatRefOf(chatId, rootId, message.chat_type === "p2p" ? senderId : undefined),
    mentionsBot: mention !== undefined,
    text: mention ? text.replaceAll(`@${mention.name}`, "").trim() : text,
    ...content,
    quote: parentId ? { id: parentId, isThreadRoot: parentId === rootId } : undefined,
  };
}

const cardAction = z.object({
  event_id: z.string(),
  operator: z.object({ open_id: z.string() }),
  context: z.object({ open_chat_id: z.string() }),
  action: z.object({ value: z.object({ data: z.string(), to: z.string() }) }),
});

export function pressOf(event: unknown): InboundMessage | undefined {
  const parsed = cardAction.safeParse(event);
  if (!parsed.success) return undefined;
  const { event_id, operator, context, action } = parsed.data;
  const room = chatRefOf(context.open_chat_id, action.value.to.split(":topic:")[1]);
  return { kind: "press", id: `press ${event_id}`, senderId: operator.open_id, room, data: action.value.data };
}
