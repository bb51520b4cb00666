// Telegram, through grammY's client. Its own polling loop is not used, since that confirms an update even if handling it
// has failed, and here one is confirmed only once it is stored.
import { Api, GrammyError, HttpError } from "grammy";
import type { Chat, Message, Update, UserFromGetMe } from "grammy/types";
import { type Arrival, type ChannelAdapter, type Credentials, type Room, rootCause } from "./adapter.ts";

const POLL_SECONDS = 30;
const MAX_TOPIC_CHARS = 128;
const MEDIA = ["photo", "voice", "audio", "video", "video_note", "document"] as const;

/** grammY asks for the type of a polyfill, of which it uses only what the real one has. */
type Signal = Parameters<Api["getMe"]>[0];
const given = (signal: AbortSignal) => signal as unknown as Signal;

function addressOf(to: string): [chatId: string, { message_thread_id?: number }] {
  const [chatId = "", topic] = to.split(":topic:");
  return [chatId, topic ? { message_thread_id: Number(topic) } : {}];
}

/** A reply in an ordinary group has a `message_thread_id` too, and the General topic has none. */
function roomOf(chat: Chat, message: Pick<Message, "is_topic_message" | "message_thread_id">): Room {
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

function arrivalOf({ message, callback_query: press }: Update, bot: UserFromGetMe): Arrival | undefined {
  if (press?.message && press.data) {
    const room = roomOf(press.message.chat, press.message);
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
    // A new bot's direct chat has the same id as the old one's, and counts its messages afresh.
    id: `${bot.id} ${message.chat.id} ${message.message_id}`,
    senderId: String(message.from.id),
    room: roomOf(message.chat, message),
    mentionsBot: text !== typed || isReply || command !== undefined,
  };
  if (text.trim() !== "") return { ...common, kind: "text", text: text.trim() };
  return MEDIA.some((kind) => message[kind]) ? { ...common, kind: "other" } : undefined;
}

export function telegramLink({ token, apiRoot, fetch }: Credentials): ChannelAdapter {
  const api = new Api(token, { ...(apiRoot && { apiRoot }), fetch, timeoutSeconds: 2 * POLL_SECONDS });
  return {
    maxLength: 4096,

    // With no `parse_mode`, so that text stays text.
    async send(to, { text, buttons }, signal) {
      const [chatId, topic] = addressOf(to);
      const row = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
      const markup = row.length > 0 && { reply_markup: { inline_keyboard: [row] } };
      await api.sendMessage(
        chatId,
        text,
        { ...topic, ...markup, link_preview_options: { is_disabled: true } },
        given(signal),
      );
    },

    async openThread(at, name, signal) {
      const topic = await api.createForumTopic(at, name.slice(0, MAX_TOPIC_CHARS), {}, given(signal));
      return `${at}:topic:${topic.message_thread_id}`;
    },

    identify: async (signal) => `@${(await api.getMe(given(signal))).username}`,

    async listen(ear, signal) {
      const bot = await api.getMe(given(signal));
      let offset: number | undefined;
      for (let timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
        const updates = await api.getUpdates(
          { offset, timeout, allowed_updates: ["message", "callback_query"] },
          given(signal),
        );
        if (timeout === 0) ear.connected(`@${bot.username}`);
        for (const update of updates) {
          const arrival = arrivalOf(update, bot);
          if (arrival) await ear.hear(arrival);
          // It only stops the button's spinner, and is refused for an old press.
          if (update.callback_query)
            await api.answerCallbackQuery(update.callback_query.id, {}, given(signal)).catch(() => {});
        }
        // An offset is not kept past its use: after a quiet week the ids start anywhere.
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
