// Telegram, through grammY's client. grammY's polling loop is not used: it acknowledges an update even if handling
// failed, and Muster must store an update first.
import { Api, GrammyError, HttpError } from "grammy";
import type { Chat, Message, Update, UserFromGetMe } from "grammy/types";
import { type ChannelAdapter, type ChatRef, type Credentials, type InboundMessage, rootCause } from "./adapter.ts";

const POLL_SECONDS = 30;
const MAX_TOPIC_CHARS = 128;
const MEDIA = ["photo", "voice", "audio", "video", "video_note", "document"] as const;

/** grammY's type is a polyfill's, but it uses only what a native `AbortSignal` has. */
type Signal = Parameters<Api["getMe"]>[0];
const asGrammySignal = (signal: AbortSignal) => signal as unknown as Signal;

function addressOf(to: string): [chatId: string, { message_thread_id?: number }] {
  const [chatId = "", topic] = to.split(":topic:");
  return [chatId, topic ? { message_thread_id: Number(topic) } : {}];
}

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

function inboundOf({ message, callback_query: press }: Update, bot: UserFromGetMe): InboundMessage | undefined {
  if (press?.message && press.data) {
    const room = chatRefOf(press.message.chat, press.message);
    return { kind: "press", id: `press ${press.id}`, senderId: String(press.from.id), room, data: press.data };
  }
  if (!message?.from || message.from.is_bot) return undefined;
  const typed = message.text ?? message.caption ?? "";
  const [command, addressee] = /^\/\w+(?:@(\w+))?/.exec(typed) ?? [];
  if (addressee && addressee.toLowerCase() !== bot.username.toLowerCase()) return undefined;
  const text = typed.replace(new RegExp(`@${bot.username}\\b`, "gi"), "");
  // Every message in a topic counts as a reply to the one that opened it.
  const { reply_to_message: quoted } = message;
  const isReply = quoted?.from?.id === bot.id && !quoted.forum_topic_created;
  const common = {
    // A new bot's direct chat has the same id as the old bot's, and restarts its message ids.
    id: `${bot.id} ${message.chat.id} ${message.message_id}`,
    senderId: String(message.from.id),
    room: chatRefOf(message.chat, message),
    mentionsBot: text !== typed || isReply || command !== undefined,
  };
  if (text.trim() !== "") return { ...common, kind: "text", text: text.trim() };
  return MEDIA.some((kind) => message[kind]) ? { ...common, kind: "other" } : undefined;
}

export function telegramAdapter({ token, apiRoot, fetch }: Credentials): ChannelAdapter {
  const api = new Api(token, { ...(apiRoot && { apiRoot }), fetch, timeoutSeconds: 2 * POLL_SECONDS });
  return {
    maxLength: 4096,

    // With no `parse_mode`, so that text stays text.
    async send(to, { text, buttons }, signal) {
      const [chatId, topic] = addressOf(to);
      const row = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
      const markup = row.length > 0 && { reply_markup: { inline_keyboard: [row] } };
      const options = { ...topic, ...markup, link_preview_options: { is_disabled: true } };
      await api.sendMessage(chatId, text, options, asGrammySignal(signal));
    },

    async openThread(at, name, signal) {
      const topic = await api.createForumTopic(at, name.slice(0, MAX_TOPIC_CHARS), {}, asGrammySignal(signal));
      return `${at}:topic:${topic.message_thread_id}`;
    },

    identify: async (signal) => `@${(await api.getMe(asGrammySignal(signal))).username}`,

    async listen(listener, signal) {
      const bot = await api.getMe(asGrammySignal(signal));
      let offset: number | undefined;
      for (let timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
        const query = { offset, timeout, allowed_updates: ["message", "callback_query"] } as const;
        const updates = await api.getUpdates(query, asGrammySignal(signal));
        if (timeout === 0) listener.connected(`@${bot.username}`);
        for (const update of updates) {
          const inbound = inboundOf(update, bot);
          if (inbound) await listener.onInbound(inbound);
          // This only stops the button's spinner, and Telegram rejects it for an old press.
          if (update.callback_query)
            await api.answerCallbackQuery(update.callback_query.id, {}, asGrammySignal(signal)).catch(() => {});
        }
        // An offset is used only once: after a week with no updates, Telegram restarts the ids at random.
        const last = updates.at(-1);
        offset = last && last.update_id + 1;
      }
    },

    faultOf(error) {
      const failure = error instanceof HttpError ? error.error : error;
      if (failure instanceof SyntaxError) return { cause: "HTTP answer not from the Bot API" };
      if (!(error instanceof GrammyError)) return { cause: rootCause(failure) };
      const { error_code: code, description, parameters } = error;
      const retryAfterMs = parameters.retry_after && parameters.retry_after * 1000;
      return { cause: `${code} ${description}`, isFinal: code === 400 || code === 403, retryAfterMs };
    },
  };
}
