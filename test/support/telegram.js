// A loopback server that speaks the part of Telegram's Bot API that Muster uses, with its documented limits.
import { EventEmitter, once } from "node:events";
import { expect } from "vitest";
import { serve } from "./server.js";

export const OWNER = 42;
export const GROUP = { id: -1001, type: "supergroup" };
export const FORUM = { id: -1002, type: "supergroup", is_forum: true };
const BOT = { is_bot: true, first_name: "Muster", username: "muster_bot" };

const refusal = (error_code, description, parameters) => ({ ok: false, error_code, description, parameters });
export const tooMany = (retry_after) => refusal(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });

export async function telegramServer(botToken = "123456:the-telegram-token-0123456789") {
  const news = new EventEmitter();
  const chats = new Map(
    [GROUP, FORUM, { id: OWNER, type: "private" }, { id: 43, type: "private" }].map((chat) => [chat.id, chat]),
  );
  let serial = 100;
  const telegram = {
    /** The updates that have not been confirmed. */
    updates: [],
    sent: [],
    topics: [],
    answered: [],
    /** May give an answer in place of the usual one, `"down"`, or `"lost"` for one that is carried out and never arrives. */
    interfere: () => undefined,
  };

  const methods = {
    getMe: () => ({ ...BOT, id: Number.parseInt(botToken, 10) }),
    async getUpdates({ offset = 0, timeout = 0, limit = 100 }, response) {
      telegram.updates = telegram.updates.filter(({ update_id }) => update_id >= offset);
      if (telegram.updates.length === 0 && timeout > 0)
        await Promise.race([once(news, "update"), once(response, "close")]);
      return telegram.updates.slice(0, limit);
    },
    sendMessage(message) {
      const { chat_id, text, message_thread_id, reply_markup } = message;
      const buttons = reply_markup?.inline_keyboard.flat() ?? [];
      if (!chats.has(Number(chat_id))) return refusal(400, "Bad Request: chat not found");
      if (!text.trim()) return refusal(400, "Bad Request: message text is empty");
      if (text.length > 4096) return refusal(400, "Bad Request: message is too long");
      if (buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64))
        return refusal(400, "Bad Request: BUTTON_DATA_INVALID");
      if (message_thread_id && !telegram.topics.some(({ id }) => id === message_thread_id))
        return refusal(400, "Bad Request: message thread not found");
      telegram.sent.push({ ...message, chat: chats.get(Number(chat_id)), buttons, at: Date.now() });
      return { message_id: ++serial };
    },
    createForumTopic({ chat_id, name }) {
      if (!chats.get(Number(chat_id))?.is_forum) return refusal(400, "Bad Request: the chat is not a forum");
      if (name.length < 1 || name.length > 128) return refusal(400, "Bad Request: TOPIC_TITLE_EMPTY");
      telegram.topics.push({ id: ++serial, name });
      return { message_thread_id: serial, name };
    },
    answerCallbackQuery: ({ callback_query_id }) => telegram.answered.push(callback_query_id) > 0,
  };

  const { url } = await serve(async (request, response) => {
    const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(request.url);
    const input = JSON.parse(request.body || "{}");
    const trouble = token === botToken ? telegram.interfere(method, input) : refusal(401, "Unauthorized");
    if (trouble === "down") return response.writeHead(502).end("<html>Bad Gateway</html>");
    const result = trouble?.error_code ? trouble : await methods[method](input, response);
    if (trouble === "lost") return response.destroy();
    response.writeHead(result.error_code ?? 200, { "content-type": "application/json" });
    response.end(JSON.stringify(result.error_code ? result : { ok: true, result }));
  });

  function deliver(update) {
    telegram.updates.push({ ...update, update_id: ++serial });
    news.emit("update");
    return update;
  }
  const inTopic = (topic) => topic && { is_topic_message: true, message_thread_id: topic };
  return Object.assign(telegram, {
    config: { botToken, apiRoot: url, allowFrom: [OWNER] },
    deliver,
    say(text, { from = OWNER, chat = { id: from, type: "private" }, topic, ...more } = {}) {
      const sender = { id: from, is_bot: false };
      return deliver({
        message: { message_id: ++serial, date: 1, from: sender, chat, text, ...inTopic(topic), ...more },
      });
    },
    press({ chat, buttons, message_thread_id }, label, from = OWNER) {
      const { callback_data: data } = buttons.find(({ text }) => text === label);
      const message = { message_id: 1, chat, ...inTopic(message_thread_id) };
      return deliver({ callback_query: { id: String(++serial), from: { id: from }, message, data } });
    },
    texts: () => telegram.sent.map(({ text }) => text),
    /** Waits for a message like this, and gives the last. */
    async gets(pattern) {
      await expect.poll(telegram.texts).toContainEqual(expect.stringMatching(pattern));
      return telegram.sent.findLast(({ text }) => pattern.test(text));
    },
  });
}
