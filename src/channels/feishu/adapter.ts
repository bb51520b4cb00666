// Feishu and Lark, through the official SDK. Their free plan has a monthly quota of calls, so nothing is polled.
import * as z from "zod";
import { UserError } from "../../i18n/messages.ts";
import type { ChannelAdapter, Credentials } from "../adapter.ts";
import { withTimeLimit } from "../calls.ts";
import { callerFor, FeishuError, faultOf, transportOn } from "./client.ts";
import { type Body, fits, formattedBody, plainBody, textBody } from "./format.ts";
import { type Bot, contentOf } from "./inbound.ts";
import { listen } from "./listen.ts";

const APP_ID = /^cli_[\da-f]{16}$/i;
const MESSAGES = "/open-apis/im/v1/messages";
/** The content is not valid, is too long, or makes no card. */
const BAD_FORMATTING = [230001, 230025, 230099];
/** Feishu previews these. Any other is a `stream`. */
const FILE_TYPES = ["pdf", "doc", "xls", "ppt"];

/** Any one in each list will do, and the first is the narrowest. */
const PERMISSIONS = [
  ["im:message:send_as_bot", "im:message"],
  ["im:message:readonly", "im:message"],
  ["im:message.p2p_msg:readonly", "im:message.p2p_msg"],
  ["im:message.group_at_msg:readonly", "im:message.group_at_msg", "im:message.group_msg"],
  ["im:resource", "im:resource:upload"],
];

const dataOf = <Shape extends z.ZodRawShape>(shape: Shape, answer: unknown) =>
  z.object(shape).parse(z.object({ data: z.unknown() }).parse(answer).data);

const botInfo = z.object({ bot: z.object({ open_id: z.string(), app_name: z.string() }) });

const storedMessage = z.object({
  msg_type: z.string(),
  sender: z.object({ id: z.string() }),
  body: z.object({ content: z.string() }),
  mentions: z.array(z.object({ key: z.string(), name: z.string() })).default([]),
});

export function feishuAdapter({ key, appId = "", token, apiRoot = "", fetch, env }: Credentials): ChannelAdapter {
  // The SDK would only note it in its log, and never connect.
  if (!APP_ID.test(appId)) throw new UserError((t) => t.channel.badAppId(`${key}.appId`));
  const app = { appId, appSecret: token, domain: apiRoot, httpInstance: transportOn(fetch) };
  const call = callerFor(app);
  let bot: Bot | undefined;

  async function fetchBot(signal: AbortSignal): Promise<Bot> {
    const { open_id: openId, app_name: name } = botInfo.parse(
      await call({ url: "/open-apis/bot/v3/info", signal }),
    ).bot;
    return { openId, name };
  }

  /** Within an hour, Feishu sends only one message for each `uuid`. */
  async function createMessage(to: string, body: Body, uuid: string, signal: AbortSignal): Promise<string> {
    const [receive_id = "", rootId] = to.replace(/^user:/, "").split(":topic:");
    const params = { receive_id_type: receive_id.startsWith("ou_") ? "open_id" : "chat_id" };
    const request = rootId
      ? { url: `${MESSAGES}/${encodeURIComponent(rootId)}/reply`, data: { ...body, uuid, reply_in_thread: true } }
      : { url: MESSAGES, params, data: { ...body, uuid, receive_id } };
    return dataOf({ message_id: z.string() }, await call({ method: "POST", ...request, signal })).message_id;
  }

  return {
    maxLength: 4000,
    fits,

    send: (to, message, signal) =>
      createMessage(to, formattedBody(message, to), message.id, signal).catch((error) => {
        if (!(error instanceof FeishuError && BAD_FORMATTING.includes(error.code))) throw error;
        return createMessage(to, plainBody(message, to), `${message.id}-plain`, signal);
      }),

    async sendFile(to, { id, name, bytes }, signal) {
      const file_type = FILE_TYPES.find((type) => new RegExp(`\\.${type}x?$`, "i").test(name)) ?? "stream";
      const data = { file_type, file_name: name, file: new File([bytes], name) };
      const uploaded = await call({ method: "POST", url: "/open-apis/im/v1/files", data, signal });
      const content = JSON.stringify(dataOf({ file_key: z.string() }, uploaded));
      return createMessage(to, { msg_type: "file", content }, id, signal);
    },

    openThread: async (at, { id, name }, signal) =>
      `${at}:topic:${await createMessage(at, textBody(name), id, signal)}`,

    // Not over the long connection: each event goes to only one client, so a second would take some from the gateway.
    identify: async (signal) => (await fetchBot(signal)).name,

    async missingPermissions(signal) {
      const scope = z.object({ scope_name: z.string(), grant_status: z.number() });
      const answer = await call({ url: "/open-apis/application/v6/scopes", signal });
      const { scopes } = dataOf({ scopes: z.array(scope).default([]) }, answer);
      const granted = scopes.filter(({ grant_status }) => grant_status === 1).map(({ scope_name }) => scope_name);
      return PERMISSIONS.flatMap((names) => (names.some((name) => granted.includes(name)) ? [] : names.slice(0, 1)));
    },

    async listen(listener, signal) {
      bot ??= await withTimeLimit(signal, fetchBot);
      await listen(app, bot, env, listener, signal);
    },

    async download(ref, signal) {
      const [messageId, fileKey, type] = ref.split(" ").map(encodeURIComponent);
      const url = `${MESSAGES}/${messageId}/resources/${fileKey}`;
      return z.instanceof(Response).parse(await call({ url, params: { type }, responseType: "stream", signal }));
    },

    async fetchQuoted(id, signal) {
      // Otherwise a card comes back as a notice to upgrade the app.
      const params = { card_msg_content_type: "user_card_content" };
      const answer = await call({ url: `${MESSAGES}/${encodeURIComponent(id)}`, params, signal });
      const [{ msg_type, sender, body, mentions }] = dataOf(
        { items: z.tuple([storedMessage], z.unknown()) },
        answer,
      ).items;
      const message = { message_id: id, message_type: msg_type, content: body.content };
      return { ...(await contentOf(message, mentions)), senderId: sender.id, isOwn: sender.id === appId };
    },

    faultOf,
  };
}
