// Decides when each stored message is handled: in its chat's order, once its files are here and its album is whole.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../../engine.ts";
import { messagesIn } from "../../i18n/messages.ts";
import { addressKey } from "../../outbox/addresses.ts";
import { post } from "../../outbox/outbox.ts";
import { Adapters } from "../adapters.ts";
import { downloadsOf, removeFolder } from "./downloads.ts";
import { handleMessage } from "./handler.ts";
import { type Materials, MaterialsFetcher } from "./materials.ts";
import {
  type AccountRef,
  accountKey,
  addressOf,
  listUnhandled,
  markHandled,
  senderKeyOf,
  type Unhandled,
} from "./store.ts";

/** Nothing says how many parts an album has. It is whole when no more have come for this long. */
const ALBUM_QUIET_MS = 1500;

/** One message, or the parts of an album. */
type Parts = [Unhandled, ...Unhandled[]];

interface Fetch {
  done: Promise<void>;
  result?: { materials: Materials; at: number };
}

const albumIdOf = ({ arrival }: Unhandled) => (arrival.kind === "text" ? arrival.albumId : undefined);

function groupAlbums(unhandled: Unhandled[]): Parts[] {
  const groups = new Map<string, Parts>();
  for (const part of unhandled) {
    const key = albumIdOf(part) ? `${senderKeyOf(part)} ${albumIdOf(part)}` : part.key;
    if (!groups.get(key)?.push(part)) groups.set(key, [part]);
  }
  return [...groups.values()];
}

const isForBot = (parts: Parts) => parts.some(({ isAside }) => !isAside);

const isPlain = ({ arrival }: Unhandled) =>
  arrival.kind === "press" || !(arrival.files?.length || arrival.quote || arrival.unsupported || arrival.albumId);

const isStop = ({ arrival }: Unhandled) => arrival.kind === "text" && /^[/／]stop$/i.test(arrival.text);

/** What a person knows a message by. */
const summaryOf = ({ arrival }: Unhandled) =>
  arrival.kind === "text" ? [arrival.text, ...(arrival.files ?? []).map(({ name }) => name)].join(" ").trim() : "";

const merged = (all: Materials[]): Materials => ({
  ...all.find(({ quoted, subject }) => quoted || subject),
  files: all.flatMap(({ files }) => files),
  problems: all.flatMap(({ problems }) => problems),
});

export class InboundQueue {
  /** By the message's key. */
  private readonly fetches = new Map<string, Fetch>();
  private readonly adapters: Adapters;

  constructor(private readonly engine: Engine) {
    this.adapters = new Adapters(engine);
    // Each download listens to it, and an album alone has ten.
    setMaxListeners(0, engine.stopping);
  }

  async handleDue(): Promise<void> {
    const [fetchedBefore, listedAt] = [[...this.fetches.keys()], Date.now()];
    const unhandled = await listUnhandled(this.engine.store.db);
    await this.forget(fetchedBefore.filter((key) => !unhandled.some((part) => part.key === key)));
    const waiting = new Map<string, Unhandled[]>();
    for (const parts of groupAlbums(unhandled)) {
      if (!isForBot(parts)) {
        await this.dropWhenWhole(parts, listedAt);
        continue;
      }
      const [chat, materials] = [addressKey(addressOf(parts[0])), this.materialsOf(parts, listedAt)];
      const earlier = waiting.get(chat);
      if (!materials || (earlier && !isStop(parts[0]))) waiting.set(chat, [...(earlier ?? []), ...parts]);
      else {
        if (earlier) await this.dropOvertaken(earlier, parts[0]);
        waiting.delete(chat);
        await handleMessage(this.engine, parts, materials);
      }
    }
  }

  /** Settles when the files of the account's messages are here, or after `maxWaitMs`. */
  async filesStored(account: AccountRef, maxWaitMs: number): Promise<void> {
    const { store, stopping } = this.engine;
    const until = Date.now() + maxWaitMs;
    const own = (await listUnhandled(store.db)).filter((part) => accountKey(part.account) === accountKey(account));
    // Those that were waited for once do not hold up later acknowledgements.
    const isRecent = ({ at }: Unhandled) => Date.now() - at < maxWaitMs;
    const awaited = groupAlbums(own).filter(isForBot).flat().filter(isRecent);
    const fetches = awaited.filter((part) => !isPlain(part)).map((part) => this.fetchFor(part).done);
    if (fetches.length === 0) return;
    const timeout = sleep(until - Date.now(), undefined, { signal: stopping, ref: false }).catch(() => {});
    await Promise.race([Promise.all(fetches), timeout]);
  }

  private fetchFor(part: Unhandled): Fetch {
    const known = this.fetches.get(part.key);
    if (known) return known;
    const fetching = new MaterialsFetcher(this.engine, this.adapters, part).fetch();
    const fetch: Fetch = {
      done: fetching.then(
        (materials) => {
          fetch.result = { materials, at: Date.now() };
        },
        (error) => void this.engine.stop(error),
      ),
    };
    this.fetches.set(part.key, fetch);
    return fetch;
  }

  /** Returns `undefined` while there is more to come. */
  private materialsOf(parts: Parts, listedAt: number): Materials | undefined {
    const fetches = parts.filter((part) => !isPlain(part)).map((part) => this.fetchFor(part));
    const results = fetches.flatMap(({ result }) => result ?? []);
    // An album's quiet time counts from the end of its last download, since the adapter polls for more only then.
    const isWhole = !albumIdOf(parts[0]) || results.every(({ at }) => listedAt - at > ALBUM_QUIET_MS);
    return isWhole && results.length === fetches.length ? merged(results.map(({ materials }) => materials)) : undefined;
  }

  private async dropWhenWhole(parts: Parts, listedAt: number): Promise<void> {
    if (parts.some(({ at }) => listedAt - at < ALBUM_QUIET_MS)) return;
    await this.engine.store.transact(async (tx) => {
      for (const { position } of parts) await markHandled(tx, position);
    });
  }

  /** A slow download must neither keep a person from stopping the work, nor start more after they have. */
  private dropOvertaken(earlier: Unhandled[], stop: Unhandled): Promise<void> {
    const t = messagesIn(this.engine.config.language);
    return this.engine.store.transact(async (tx) => {
      const dropped = [];
      for (const part of earlier) if (await markHandled(tx, part.position)) dropped.push(summaryOf(part));
      if (dropped.length > 0) await post(tx, addressOf(stop), { text: t.channel.overtaken(dropped.filter(Boolean)) });
    });
  }

  /** Drops the fetches and the downloads of messages that have been handled, here or by another gateway. */
  private async forget(keys: string[]): Promise<void> {
    for (const key of keys.filter((one) => this.fetches.get(one)?.result)) {
      this.fetches.delete(key);
      await removeFolder(downloadsOf(this.engine.config, key));
    }
  }
}
