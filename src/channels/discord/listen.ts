// The connection to Discord's gateway.
import { once } from "node:events";
import {
  Client,
  DiscordAPIError,
  Events,
  GatewayCloseCodes,
  GatewayIntentBits,
  type Interaction,
  type Message,
  Options,
  Partials,
  type RESTOptions,
} from "discord.js";
import type { InboundListener } from "../adapter.ts";
import { chatRefOf, inboundOf } from "./inbound.ts";
import { StoppableShards } from "./shards.ts";

const PAGE = 100;
/** discord.js silently reconnects every half second, so this many reconnects count as a failure. */
const MAX_RECONNECTS = 3;

const INTENTS = [
  GatewayIntentBits.Guilds,
  GatewayIntentBits.GuildMessages,
  GatewayIntentBits.DirectMessages,
  GatewayIntentBits.MessageContent,
];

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

export async function listen(
  token: string,
  rest: Partial<RESTOptions>,
  listener: InboundListener,
  signal: AbortSignal,
) {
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
