// Telegram, through grammY's client. grammY's polling loop is not used: it acknowledges an update even if handling
// failed, and Muster must store an update first.
import { Api, GrammyError, HttpError, InputFile } from "grammy";
import type { Button, ChannelAdapter, Credentials, InboundListener } from "../adapter.ts";
import { httpFault, requireOk } from "../calls.ts";
import { fits, format, MAX_LENGTH, withoutMentions } from "./format.ts";
import { inboundOf, messageIdOf, moveOf } from "./inbound.ts";

const POLL_SECONDS = 30;
/** No other update comes while files are waited for. */
const FILES_WAIT_MS = 30_000;
/** Each call has Muster's own limit, which is longer for a large file. */
const UPLOAD_SECONDS = 3600;
const MAX_TOPIC_CHARS = 128;
const BAD_FORMATTING = /entit(y|ies)|\burl\b|text is empty|must be non-empty/i;

/** grammY's type is a polyfill's, but it uses only what a native `AbortSignal` has. */
type Signal = Parameters<Api["getMe"]>[0];
const asGrammySignal = (signal: AbortSignal) => signal as unknown as Signal;

function addressOf(to: string): [chatId: string, { message_thread_id?: number }] {
  const [chatId = "", topic] = to.split(":topic:");
  return [chatId, topic ? { message_thread_id: Number(topic) } : {}];
}

/** A row is too narrow for more than two short labels. */
function keyboardOf(buttons: Button[]) {
  const keys = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
  const isOneRow = keys.length <= 2 && keys.every(({ text }) => text.length <= 10);
  return keys.length > 0 && { reply_markup: { inline_keyboard: isOneRow ? [keys] : keys.map((key) => [key]) } };
}

async function poll(api: Api, listener: InboundListener, signal: AbortSignal): Promise<void> {
  const bot = await api.getMe(asGrammySignal(signal));
  let offset: number | undefined;
  for (let timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
    const query = { offset, timeout, allowed_updates: ["message", "callback_query"] } as const;
    const updates = await api.getUpdates(query, asGrammySignal(signal));
    if (timeout === 0) listener.connected(`@${bot.username}`);
    for (const update of updates) {
      const [move, inbound] = [moveOf(update), inboundOf(update, bot)];
      if (move) await listener.onMoved(...move);
      if (inbound) await listener.onInbound(inbound);
      // This only stops the button's spinner, and Telegram rejects it for an old press.
      if (update.callback_query)
        await api.answerCallbackQuery(update.callback_query.id, {}, asGrammySignal(signal)).catch(() => {});
    }
    const last = updates.at(-1);
    if (last) await listener.filesStored(FILES_WAIT_MS);
    // An offset is used only once: after a week with no updates, Telegram restarts the ids at random.
    offset = last && last.update_id + 1;
  }
}

export function telegramAdapter({ token, apiRoot = "https://api.telegram.org", fetch }: Credentials): ChannelAdapter {
  const api = new Api(token, { apiRoot, fetch, timeoutSeconds: 2 * POLL_SECONDS });
  const uploads = new Api(token, { apiRoot, fetch, timeoutSeconds: UPLOAD_SECONDS });
  const botId = Number.parseInt(token, 10);
  return {
    maxLength: MAX_LENGTH,
    fits,

    async send(to, { text: source, blocks, buttons }, signal) {
      const [chatId, topic] = addressOf(to);
      const options = { ...topic, ...keyboardOf(buttons), link_preview_options: { is_disabled: true } };
      const { text, entities } = format(blocks);
      const sent = await api
        .sendMessage(chatId, text, { ...options, entities }, asGrammySignal(signal))
        .catch((error) => {
          if (!(error instanceof GrammyError && BAD_FORMATTING.test(error.description))) throw error;
          return api.sendMessage(chatId, withoutMentions(source), options, asGrammySignal(signal));
        });
      return messageIdOf(botId, sent);
    },

    // Pictures too, since Telegram would shrink a photo.
    async sendFile(to, { name, bytes }, signal) {
      const [chatId, topic] = addressOf(to);
      // grammY writes the name into a header without quotes.
      const file = new InputFile(bytes, name.replace(/[";\\\p{Cc}]/gu, "_"));
      return messageIdOf(botId, await uploads.sendDocument(chatId, file, topic, asGrammySignal(signal)));
    },

    async openThread(at, { name }, signal) {
      const title = name.slice(0, MAX_TOPIC_CHARS).toWellFormed();
      const topic = await api.createForumTopic(at, title, {}, asGrammySignal(signal));
      return `${at}:topic:${topic.message_thread_id}`;
    },

    identify: async (signal) => `@${(await api.getMe(asGrammySignal(signal))).username}`,

    listen: (listener, signal) => poll(api, listener, signal),

    async download(fileId, signal) {
      const { file_path } = await api.getFile(fileId, asGrammySignal(signal));
      return requireOk(await fetch(`${apiRoot}/file/bot${token}/${file_path}`, { signal }));
    },

    faultOf(error) {
      const failure = error instanceof HttpError ? error.error : error;
      if (failure instanceof SyntaxError) return { cause: "HTTP answer not from the Bot API" };
      if (!(error instanceof GrammyError)) return httpFault(failure);
      const { error_code: code, description, parameters } = error;
      return {
        cause: `${code} ${description}`,
        // Telegram also gives a 400 for a file that it cannot reach just now.
        isFinal: [400, 403, 413].includes(code) && !description.includes("temporarily unavailable"),
        retryAfterMs: parameters.retry_after && parameters.retry_after * 1000,
        movedTo: parameters.migrate_to_chat_id?.toString(),
      };
    },
  };
}
