// Discord, through discord.js. Sending needs only its REST client, which keeps to the rate limits by itself.
import { once } from "node:events";
import {
  ButtonStyle,
  type Channel,
  ChannelType,
  Client,
  ComponentType,
  DiscordAPIError,
  Events,
  GatewayCloseCodes,
  GatewayIntentBits,
  type Interaction,
  type Message,
  MessageFlags,
  Options,
  Partials,
  REST,
  type RESTOptions,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from "discord.js";
import * as z from "zod";
import type { ChannelAdapter, ChatRef, Credentials, InboundListener, InboundMessage } from "./adapter.ts";
import { rootCause } from "./adapter.ts";
import { StoppableShards } from "./discord-shards.ts";

const MAX_THREAD_CHARS = 100;
const MAX_NONCE_CHARS = 25;
const PAGE = 100;
/** discord.js silently reconnects every half second, so this many reconnects count as a failure. */
const MAX_RECONNECTS = 3;

const INTENTS = [
  GatewayIntentBits.Guilds,
  GatewayIntentBits.GuildMessages,
  GatewayIntentBits.DirectMessages,
  GatewayIntentBits.MessageContent,
];

const created = z.object({ id: z.string() });

function chatRefOf(channel: Channel, senderId: string): ChatRef {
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

function inboundOf(message: Message): InboundMessage | undefined {
  const { id, author, channel, client, content, mentions, system, attachments } = message;
  if (author.bot || system) return undefined;
  const text = content.replace(new RegExp(`<@!?${client.user.id}>`, "g"), "");
  const mentionsBot = text !== content || mentions.repliedUser?.id === client.user.id;
  const common = { id, senderId: author.id, room: chatRefOf(channel, author.id), mentionsBot };
  if (text.trim() !== "") return { ...common, kind: "text", text: text.trim() };
  return attachments.size > 0 ? { ...common, kind: "other" } : undefined;
}

const isGone = (error: unknown) => error instanceof DiscordAPIError && [403, 404].includes(error.status);

/** Discord replays missed messages only within one session. After a new login they have to be fetched. */
async function catchUp(client: Client, listener: InboundListener): Promise<void> {
  for (const [to, cursor] of await listener.cursors()) {
    try {
      const channel = await client.channels.fetch(to);
      for (let after: string | undefined = cursor; after && channel?.isTextBased(); ) {
        const page: Message[] = [...(await channel.messages.fetch({ after, limit: PAGE, cache: false })).values()];
        page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
        for (const inbound of page.flatMap((message) => inboundOf(message) ?? [])) await listener.onInbound(inbound);
        after = page.length === PAGE ? page.at(-1)?.id : undefined;
      }
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }
}

async function onButtonPress(client: Client, interaction: Interaction, listener: InboundListener): Promise<void> {
  if (!interaction.isButton()) return;
  const { id, user, customId: data } = interaction;
  const channel = interaction.channel ?? (await client.channels.fetch(interaction.channelId));
  const room = channel && chatRefOf(channel, user.id);
  if (room) await listener.onInbound({ kind: "press", id, senderId: user.id, room, data });
  // This only stops the button's spinner, and Discord rejects it after three seconds.
  await interaction.deferUpdate().catch(() => {});
}

async function listen(token: string, rest: Partial<RESTOptions>, listener: InboundListener, signal: AbortSignal) {
  const failure = new AbortController();
  const ended = AbortSignal.any([signal, failure.signal]);
  const makeCache = Options.cacheWithLimits({ MessageManager: 0 });
  const client = new Client({
    intents: INTENTS,
    partials: [Partials.Channel],
    rest,
    makeCache,
    ws: { buildStrategy: (manager) => new StoppableShards(manager, ended) },
  });
  const fail = (error: unknown) => failure.abort(error);
  // One at a time, so that a live message cannot move a cursor past those that are still being fetched.
  let queue: Promise<unknown> = Promise.resolve();
  const enqueue = (work: () => Promise<unknown>) => {
    queue = queue.then(() => ended.aborted || work()).catch(fail);
  };
  let reconnects = 0;
  client.on(Events.Raw, ({ t: type }) => {
    if (type === "READY" || type === "RESUMED") reconnects = 0;
    if (type !== "READY") return;
    // Live messages may come before the guilds have, and so before anything can be fetched.
    const ready = once(client, Events.ShardReady, { signal: ended }).then(
      () => true,
      () => false,
    );
    enqueue(async () => (await ready) && catchUp(client, listener));
  });
  client.on(Events.ShardReady, () => listener.connected(client.user?.username ?? ""));
  client.on(Events.ShardReconnecting, () => {
    if (++reconnects > MAX_RECONNECTS) fail(new Error("WebSocket closed"));
  });
  client.on(Events.MessageCreate, (message) => {
    const inbound = inboundOf(message);
    if (inbound) enqueue(() => listener.onInbound(inbound));
  });
  client.on(Events.InteractionCreate, (interaction) => void onButtonPress(client, interaction, listener).catch(fail));
  client.on(Events.ShardDisconnect, ({ code }) => fail(new Error(`${code} ${GatewayCloseCodes[code] ?? ""}`)));
  client.on(Events.Error, fail);
  client.login(token).catch(fail);
  if (!ended.aborted) await once(ended, "abort");
  await Promise.all([queue, client.destroy()]);
  if (!signal.aborted) failure.signal.throwIfAborted();
}

export function discordAdapter({ token: typed, apiRoot }: Credentials): ChannelAdapter {
  const token = typed.replace(/^Bot /i, "");
  const options = { ...(apiRoot && { api: apiRoot.replace(/\/v\d+$/, "") }), retries: 0 };
  const rest = new REST(options);
  /** The client forgets its token after a 401. */
  const signedIn = () => rest.setToken(token);
  const post = async (route: `/${string}`, body: object, signal: AbortSignal) =>
    created.parse(await signedIn().post(route, { body, signal })).id;

  return {
    maxLength: 2000,

    async send(to, { id, text, buttons }, signal) {
      const [, userId] = to.split("user:");
      const channelId = userId ? await post(Routes.userChannels(), { recipient_id: userId }, signal) : to;
      const row = buttons.map(({ label, data }, index) => {
        const style = index === 0 ? ButtonStyle.Success : ButtonStyle.Secondary;
        return { type: ComponentType.Button, style, label, custom_id: data } as const;
      });
      const body: RESTPostAPIChannelMessageJSONBody = {
        content: text,
        allowed_mentions: { parse: [] },
        flags: MessageFlags.SuppressEmbeds,
        nonce: id.slice(-MAX_NONCE_CHARS),
        enforce_nonce: true,
        components: row.length > 0 ? [{ type: ComponentType.ActionRow, components: row }] : [],
      };
      await post(Routes.channelMessages(channelId), body, signal);
    },

    openThread(at, name, signal) {
      const thread = { name: name.slice(0, MAX_THREAD_CHARS).toWellFormed(), type: ChannelType.PublicThread };
      return post(Routes.threads(at), thread, signal);
    },

    identify: async (signal) =>
      z.object({ username: z.string() }).parse(await signedIn().get(Routes.user(), { signal })).username,

    listen: (listener, signal) => listen(token, options, listener, signal),

    faultOf(error) {
      if (!(error instanceof DiscordAPIError)) return { cause: rootCause(error) };
      return { cause: `${error.status} ${error.message}`, isFinal: error.status !== 401 };
    },
  };
}
