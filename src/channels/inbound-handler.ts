// Handles what has come in from channels, in order. What a message does and the record that it has been handled are one
// transaction, so it is handled once whenever the process dies.
import type { Account } from "../config/accounts.ts";
import type { Engine } from "../engine.ts";
import { asUserError, type Log, messagesIn } from "../i18n/messages.ts";
import { addressKey, type ChannelAddress } from "../outbox/addresses.ts";
import { post } from "../outbox/outbox.ts";
import { isSlashCommand } from "../sessions/commands/slash.ts";
import type { Session } from "../sessions/service.ts";
import { contained } from "../store/faults.ts";
import type { Change, Tx } from "../store/store.ts";
import type { InboundListener, InboundMessage } from "./adapter.ts";
import { decision, dropQuestion, press, questionTo } from "./buttons.ts";
import type { Received } from "./inbound-store.ts";
import { cursorsOf, markHandled, moveKnownCursor, nextInbound, setCursor, storeInbound } from "./inbound-store.ts";
import { parentSessionKey, routeOf } from "./routing.ts";

const MAX_STRANGERS_LOGGED = 100;

/** Another gateway of the cluster was first. */
class HandledElsewhere extends Error {}

const addressOf = ({ account, arrival }: Received): ChannelAddress => ({
  channel: account.channel,
  accountId: account.id,
  to: arrival.room.to,
});

/** A question is put to one sender at one address. */
const askedOf = (received: Received) => `${addressKey(addressOf(received))} ${received.arrival.senderId}`;

/** In a room that asks for a mention, a bound thread and an owed note need none. */
async function isForBot({ store, sessionViews }: Engine, account: Account, arrival: InboundMessage): Promise<boolean> {
  const { room } = arrival;
  if (arrival.kind === "press" || arrival.mentionsBot || room.kind === "direct") return true;
  if (!(account.rooms[room.guildId ?? room.id]?.requireMention ?? account.rooms["*"]?.requireMention)) return true;
  const received = { account, arrival };
  if (await sessionViews.isBound(addressOf(received))) return true;
  return (await questionTo(store.db, askedOf(received))) !== undefined;
}

/** `current` returns the account as the config has it now, so that a change of `allowFrom` holds at once. */
export function inboundListenerFor(engine: Engine, current: () => Account, log: Log, connected: (bot: string) => void) {
  const { store } = engine;
  const strangers = new Set<string>();
  return {
    connected,
    cursors: () => cursorsOf(store.db, current()),
    async onInbound(arrival) {
      const account = current();
      const { senderId, room } = arrival;
      const isListed = account.allowFrom.includes(senderId);
      if (!isListed && !strangers.has(senderId)) {
        if (strangers.size >= MAX_STRANGERS_LOGGED) strangers.clear();
        strangers.add(senderId);
        const setting = `${account.key}.allowFrom`;
        log.warn({ channel: account.channel, senderId }, (t) => t.channel.stranger(senderId, setting));
      }
      const isAccepted = isListed && (await isForBot(engine, account, arrival));
      const masked = arrival.kind === "text" ? { ...arrival, text: engine.config.secrets.mask(arrival.text) } : arrival;
      const record = async (tx: Tx) => {
        const moveCursor = isAccepted ? setCursor : moveKnownCursor;
        if (arrival.kind !== "press") await moveCursor(tx, account, room.to, arrival.id);
        if (isAccepted) await storeInbound(tx, account, masked);
      };
      await store.transact(record, { synced: isAccepted });
    },
  } satisfies InboundListener;
}

async function sessionFor(engine: Engine, tx: Tx, received: Received): Promise<Session> {
  const { account, arrival } = received;
  const { agentId, key } = routeOf(engine.config, account, arrival.room);
  const around = parentSessionKey(engine.config, account, arrival.room);
  const chat = { address: addressOf(received), threadsAt: arrival.room.threadsAt, around };
  return engine.sessions.openOnChannel(tx, { agentId, key }, chat);
}

async function handle(engine: Engine, received: Received & { position: number }): Promise<void> {
  const { config, store } = engine;
  const { arrival, position } = received;
  const t = messagesIn(config.language);
  const address = addressOf(received);
  const asked = askedOf(received);
  let isOurs = false;
  async function commit<Result>(change: Change<Result>): Promise<Result> {
    const result = await store.transact(async (tx) => {
      if (!isOurs && !(await markHandled(tx, position))) throw new HandledElsewhere();
      return change(tx);
    });
    isOurs = true;
    return result;
  }
  const answer = (change: Change<string>) =>
    commit(async (tx) => void (await post(tx, address, { text: await change(tx) })));

  const settleQuestion = (change: Change<string>) => answer((tx) => dropQuestion(tx, asked).then(() => change(tx)));

  try {
    if (arrival.kind === "press") return await settleQuestion(await press(engine, asked, arrival.data, t));
    if (arrival.kind === "other") return await answer(async () => t.channel.textOnly);
    const { text } = arrival;
    const question = await questionTo(store.db, asked);
    const word = text.normalize("NFKC").toLowerCase();
    if (question && word === "/cancel") return await settleQuestion(async () => t.channel.noteDropped);
    // Telegram sends the first when a chat is opened.
    if (word === "/start" || word === "/help") return await answer(async () => t.channel.welcome);
    if (isSlashCommand(text)) {
      const { key } = await store.transact((tx) => sessionFor(engine, tx, received));
      const reply = await engine.slash(key, text, commit);
      return await answer(async () => reply);
    }
    if (question) {
      const refused = (error: unknown): Change<string> => {
        const { text } = asUserError(error);
        return async () => text(t);
      };
      return await settleQuestion(await decision(engine, question, text, t).catch(refused));
    }
    await commit(async (tx) => engine.sessions.send(tx, await sessionFor(engine, tx, received), text));
  } catch (error) {
    if (error instanceof HandledElsewhere) throw error;
    const { text } = contained(error);
    await answer(async () => text(t));
  }
}

export async function handleInbound(engine: Engine): Promise<void> {
  for (let next = await nextInbound(engine.store.db); next; next = await nextInbound(engine.store.db))
    await handle(engine, next).catch((error) => error instanceof HandledElsewhere || Promise.reject(error));
}
