// A loopback server that speaks the part of Telegram's Bot API that Muster uses, with its documented limits.
import { EventEmitter, once } from "node:events";
import { expect } from "vitest";
import { formOf, isForm, serve } from "./server.js";

export const OWNER = 42;
export const GROUP = { id: -1001, type: "supergroup" };
export const FORUM = { id: -1002, type: "supergroup", is_forum: true };
const MB = 2 ** 20;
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
    /** The documents that the bot has sent, and the names of the files that it has downloaded. */
    files: [],
    downloads: [],
    topics: [],
    answered: [],
    /** May give an answer in place of the usual one, `"down"`, or `"lost"` for one that is carried out and never arrives. */
    interfere: () => undefined,
  };

  const me = { ...BOT, id: Number.parseInt(botToken, 10) };
  const [stored, moves] = [new Map(), new Map()];

  function whyNotTo({ chat_id, message_thread_id }) {
    const migrate_to_chat_id = moves.get(Number(chat_id));
    if (migrate_to_chat_id)
      return refusal(400, "Bad Request: group chat was upgraded to a supergroup chat", { migrate_to_chat_id });
    if (!chats.has(Number(chat_id))) return refusal(400, "Bad Request: chat not found");
    if (message_thread_id && !telegram.topics.some(({ id }) => id === Number(message_thread_id)))
      return refusal(400, "Bad Request: message thread not found");
  }
  const created = ({ chat_id, text }) => ({ message_id: ++serial, from: me, chat: chats.get(Number(chat_id)), text });

  const methods = {
    getMe: () => me,
    getFile({ file_id }) {
      if (!stored.has(file_id)) return refusal(400, "Bad Request: invalid file_id");
      if (stored.get(file_id).bytes.length > 20 * MB) return refusal(400, "Bad Request: file is too big");
      return { file_id, file_path: `documents/${file_id}` };
    },
    sendDocument(form) {
      const { name, bytes } = form[form.document.replace("attach://", "")];
      if (bytes.length > 50 * MB) return refusal(413, "Request Entity Too Large");
      if (bytes.length === 0) return refusal(400, "Bad Request: file must be non-empty");
      if (whyNotTo(form)) return whyNotTo(form);
      const message = created(form);
      telegram.files.push({ name, bytes, chat: message.chat, message });
      return message;
    },
    async getUpdates({ offset = 0, timeout = 0, limit = 100 }, response) {
      telegram.updates = telegram.updates.filter(({ update_id }) => update_id >= offset);
      if (telegram.updates.length === 0 && timeout > 0)
        await Promise.race([once(news, "update"), once(response, "close")]);
      return telegram.updates.slice(0, limit);
    },
    sendMessage(message) {
      const { text, entities = [], reply_markup } = message;
      const buttons = reply_markup?.inline_keyboard.flat() ?? [];
      if (whyNotTo(message)) return whyNotTo(message);
      if (entities.some(({ offset, length }) => length < 1 || offset + length > text.length))
        return refusal(400, "Bad Request: can't parse entities: entity ends after the end of the text");
      if (entities.some(({ url }) => url && !URL.parse(url)?.hostname.includes(".")))
        return refusal(400, "Bad Request: entity URL is invalid: Wrong HTTP URL");
      if (!text.trim()) return refusal(400, "Bad Request: message text is empty");
      if (text.length > 4096) return refusal(400, "Bad Request: message is too long");
      if (buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64))
        return refusal(400, "Bad Request: BUTTON_DATA_INVALID");
      const posted = created(message);
      telegram.sent.push({ ...message, chat: posted.chat, message: posted, buttons, at: Date.now() });
      return posted;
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
    const file = stored.get(request.url.replace(`/file/bot${botToken}/documents/`, ""));
    if (file) {
      if (await telegram.interfere("download", file)) return response.writeHead(502).end();
      telegram.downloads.push(file.name);
      return response.end(file.bytes);
    }
    const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(request.url);
    const input = isForm(request) ? formOf(request) : JSON.parse(request.body || "{}");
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
    /** Uploads a file as a person would, and gives what a message has of it. */
    document(name, content) {
      const [file_id, bytes] = [`f${++serial}`, Buffer.from(content)];
      stored.set(file_id, { name, bytes });
      return { file_id, file_name: name, file_size: bytes.length };
    },
    sendFile: (name, content, caption, more) =>
      telegram.say(undefined, { document: telegram.document(name, content), caption, ...more }),
    reply: ({ message }, text, more) => telegram.say(text, { chat: message.chat, reply_to_message: message, ...more }),
    /** Makes a group a supergroup, which has another id. */
    migrate(from, to) {
      moves.set(from.id, to.id);
      chats.set(to.id, to);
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
