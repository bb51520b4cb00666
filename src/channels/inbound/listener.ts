// Stores what an adapter hears, if it is for the bot. Nothing is downloaded for a message that is not stored.
import { LRUCache } from "lru-cache";
import type { Account } from "../../config/accounts.ts";
import type { Secrets } from "../../config/secrets.ts";
import type { Engine } from "../../engine.ts";
import { type Log, messagesIn } from "../../i18n/messages.ts";
import { KeyedMutex } from "../../store/keyed-mutex.ts";
import type { Tx } from "../../store/store.ts";
import type { InboundListener, InboundMessage } from "../adapter.ts";
import { pendingRejectionOf } from "../buttons.ts";
import { knownRoom, recordMove } from "../moved-chats.ts";
import { subjectOf } from "../sent-messages.ts";
import { rulesIn, whyIgnored } from "./admission.ts";
import type { InboundQueue } from "./queue.ts";
import { addressOf, cursorsOf, isKnownChat, moveKnownCursor, senderKeyOf, setCursor, storeInbound } from "./store.ts";

const MAX_WARNINGS_REMEMBERED = 100;

/** In a room that asks for a mention, a reply to a report, a bound thread and an owed note need none. */
async function isForBot({ store, sessionViews }: Engine, account: Account, arrival: InboundMessage): Promise<boolean> {
  if (arrival.kind === "press" || arrival.mentionsBot || !rulesIn(account, arrival.room).requireMention) return true;
  const { quote } = arrival;
  // A thread under a report may be people talking it over.
  if (quote && !quote.isThreadRoot && (await subjectOf(store.db, account, quote.id))) return true;
  if (await sessionViews.isBound(addressOf({ account, arrival }))) return true;
  return (await pendingRejectionOf(store.db, senderKeyOf({ account, arrival }))) !== undefined;
}

/** A thread's session needs to see the message that opened it only once. */
async function withoutKnownRoot({ db }: Tx, account: Account, arrival: InboundMessage): Promise<InboundMessage> {
  if (arrival.kind === "press" || !arrival.quote?.isThreadRoot) return arrival;
  const isNeeded =
    !(await isKnownChat(db, account, arrival.room.to)) || (await subjectOf(db, account, arrival.quote.id));
  return isNeeded ? arrival : { ...arrival, quote: undefined };
}

const masked = (arrival: InboundMessage, secrets: Secrets): InboundMessage =>
  JSON.parse(JSON.stringify(arrival), (key, value) => (key === "text" || key === "name" ? secrets.mask(value) : value));

/** `current` returns the account as the config has it now, so that a change of `allowFrom` holds at once. */
export function inboundListenerFor(engine: Engine, queue: InboundQueue, current: () => Account, log: Log) {
  const { store } = engine;
  const { channel, id } = current();
  const warned = new LRUCache<string, true>({ max: MAX_WARNINGS_REMEMBERED });
  const inOrder = new KeyedMutex();

  async function accept(heard: InboundMessage): Promise<void> {
    const account = current();
    const arrival = { ...heard, room: await knownRoom(store.db, account, heard.room) };
    const warning = whyIgnored(account, arrival);
    if (warning) {
      const key = warning(messagesIn());
      if (!warned.has(key)) log.warn({ channel, senderId: arrival.senderId }, warning);
      warned.set(key, true);
    }
    const isAddressed = !warning && (await isForBot(engine, account, arrival));
    const isAside = !warning && !isAddressed && arrival.kind === "text" && arrival.albumId !== undefined;
    const record = async (tx: Tx) => {
      if (isAddressed || isAside) {
        const kept = masked(await withoutKnownRoot(tx, account, arrival), engine.config.secrets);
        await storeInbound(tx, { account: { channel, id }, arrival: kept, ...(isAside && { isAside }) });
      }
      const moveCursor = isAddressed ? setCursor : moveKnownCursor;
      if (arrival.kind !== "press") await moveCursor(tx, account, arrival.room.to, arrival.id);
    };
    await store.transact(record, { synced: isAddressed || isAside });
  }

  return {
    async onInbound(arrival) {
      const unlock = await inOrder.lock("");
      await accept(arrival).finally(unlock);
    },
    filesStored: (maxWaitMs) => queue.filesStored({ channel, id }, maxWaitMs),
    onMoved: (formerId, presentId) => store.transactSynced((tx) => recordMove(tx, current(), formerId, presentId)),
    connected: (bot) => log.info({ channel, account: id }, (t) => t.channel.connected(channel, bot)),
    cursors: () => cursorsOf(store.db, current()),
  } satisfies InboundListener;
}
