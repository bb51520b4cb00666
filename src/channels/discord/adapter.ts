// Discord, through discord.js. Sending needs only its REST client, which keeps to the rate limits by itself.
import {
  type APIMessage,
  ButtonStyle,
  ChannelType,
  ComponentType,
  DiscordAPIError,
  type RESTPostAPIChannelMessageJSONBody as MessageBody,
  MessageFlags,
  type RawFile,
  REST,
  type RESTOptions,
  Routes,
} from "discord.js";
import * as z from "zod";
import type { Button, ChannelAdapter, Credentials } from "../adapter.ts";
import { HttpStatusError, httpFault, requireOk } from "../calls.ts";
import { fits, format, MAX_LENGTH } from "./format.ts";
import { bodyOf, contentOf, messageIdOf } from "./inbound.ts";
import { listen } from "./listen.ts";
import { proxyWebSockets } from "./proxy.ts";

const MAX_THREAD_CHARS = 100;
const MAX_NONCE_CHARS = 25;
const BUTTONS_IN_ROW = 5;
/** Each call has Muster's own limit, which is longer for a large file. */
const UPLOAD_MS = 3_600_000;

const withId = z.object({ id: z.string() });
const botUser = withId.extend({ username: z.string() });

function rowsOf(buttons: Button[]): MessageBody["components"] {
  const all = buttons.map(({ label, data }, index) => {
    const style = index === 0 ? ButtonStyle.Success : ButtonStyle.Secondary;
    return { type: ComponentType.Button, style, label, custom_id: data } as const;
  });
  return Array.from({ length: Math.ceil(all.length / BUTTONS_IN_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: all.slice(row * BUTTONS_IN_ROW, (row + 1) * BUTTONS_IN_ROW),
  }));
}

export function discordAdapter({ token: typed, apiRoot, fetch, env }: Credentials): ChannelAdapter {
  const token = typed.replace(/^Bot /i, "");
  // Its types are those of its own copy of undici.
  const makeRequest = fetch as unknown as RESTOptions["makeRequest"];
  const options = { ...(apiRoot && { api: apiRoot.replace(/\/v\d+$/, "") }), retries: 0, makeRequest };
  const rest = new REST({ ...options, timeout: UPLOAD_MS });
  /** The client forgets its token after a 401. */
  const signedIn = () => rest.setToken(token);
  const post = async (route: `/${string}`, body: object, signal: AbortSignal, files?: RawFile[]) =>
    withId.parse(await signedIn().post(route, { body, files, signal })).id;
  const me = async (signal: AbortSignal) => botUser.parse(await signedIn().get(Routes.user(), { signal }));

  async function createMessage(to: string, id: string, body: MessageBody, signal: AbortSignal, files?: RawFile[]) {
    const [, userId] = to.split("user:");
    const channelId = userId ? await post(Routes.userChannels(), { recipient_id: userId }, signal) : to;
    const once = { nonce: id.slice(-MAX_NONCE_CHARS), enforce_nonce: true };
    const whole: MessageBody = { ...body, ...once, allowed_mentions: { parse: [] } };
    return messageIdOf(channelId, await post(Routes.channelMessages(channelId), whole, signal, files));
  }

  async function fetchMessage(ref: string, signal: AbortSignal): Promise<APIMessage> {
    const [channelId = "", id = ""] = ref.split(" ");
    return (await signedIn().get(Routes.channelMessage(channelId, id), { signal })) as APIMessage;
  }

  return {
    maxLength: MAX_LENGTH,
    fits,

    send(to, { id, blocks, buttons }, signal) {
      const content = format(blocks);
      return createMessage(
        to,
        id,
        { content, flags: MessageFlags.SuppressEmbeds, components: rowsOf(buttons) },
        signal,
      );
    },

    sendFile: (to, { id, name, bytes }, signal) => createMessage(to, id, {}, signal, [{ name, data: bytes }]),

    openThread(at, { name }, signal) {
      const thread = { name: name.slice(0, MAX_THREAD_CHARS).toWellFormed(), type: ChannelType.PublicThread };
      return post(Routes.threads(at), thread, signal);
    },

    identify: async (signal) => (await me(signal)).username,

    listen(listener, signal) {
      proxyWebSockets(env);
      return listen(token, options, listener, signal);
    },

    async download(ref, signal) {
      const { url } =
        bodyOf(await fetchMessage(ref, signal)).attachments.find(({ id }) => ref.endsWith(` ${id}`)) ?? {};
      if (!url) throw new HttpStatusError(new Response(null, { status: 404 }));
      return requireOk(await fetch(url, { signal }));
    },

    async fetchQuoted(id, signal) {
      const message = await fetchMessage(id, signal);
      const { author } = message;
      const isOwn = author.bot === true && author.id === (await me(signal)).id;
      return { ...contentOf(message), senderId: author.id, isOwn };
    },

    faultOf(error) {
      if (!(error instanceof DiscordAPIError)) return httpFault(error);
      return { cause: `${error.status} ${error.message}`, isFinal: error.status !== 401 };
    },
  };
}
