// Empties the outbox. A message leaves it only once its channel has taken it, so one whose fate is unknown is sent again.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { findAccount } from "../config/accounts.ts";
import type { Engine } from "../engine.ts";
import { type Log, messagesIn, UserError } from "../i18n/messages.ts";
import type { Delivery, Message } from "../outbox/outbox.ts";
import * as outbox from "../outbox/outbox.ts";
import { recordNotice } from "../store/events.ts";
import { encode } from "../store/json.ts";
import { livingAmong } from "../store/owners.ts";
import type { Tx } from "../store/store.ts";
import { backoffMs, type ChannelAdapter, type Fault } from "./adapter.ts";
import { openAdapter } from "./adapters.ts";
import { buttonsFor } from "./buttons.ts";
import { setCursor } from "./inbound-store.ts";
import { split } from "./split.ts";

const MAX_AT_ONCE = 8;
const MAX_BACKOFF_MS = 30_000;
const SEND_TIMEOUT_MS = 60_000;
/** How long a command that is done waits for its messages. */
const FLUSH_MS = 5000;

export class OutboxSender {
  private readonly sending = new Map<string, Promise<void>>();
  /** By the account's settings, which a reload may change. */
  private readonly adapters = new Map<string, Promise<ChannelAdapter>>();
  private readonly stop = new AbortController();

  constructor(
    private readonly engine: Engine,
    private readonly log: Log,
  ) {}

  /** Starts on each message whose turn it is. Returns when the next one that is waiting will be due. */
  async sendDue(): Promise<number> {
    const { store } = this.engine;
    const all = await outbox.laneHeads(store.db);
    const owners = all.map(({ owner }) => owner);
    const senders = await livingAmong(store.owners, owners);
    const heads = all.filter(({ id, owner }) => !this.sending.has(id) && !senders.has(owner));
    for (const { id, nextAt } of heads) {
      if (nextAt > Date.now() || this.sending.size >= MAX_AT_ONCE || this.stop.signal.aborted) continue;
      const done = this.deliver(id)
        .catch((error) => void this.engine.stop(error))
        .finally(() => this.sending.delete(id));
      this.sending.set(id, done);
    }
    return Math.min(...heads.map(({ nextAt }) => nextAt));
  }

  /** Sends what can be sent within a few seconds. */
  async flush(signal: AbortSignal): Promise<void> {
    for (const until = Date.now() + FLUSH_MS; !signal.aborted; await sleep(20)) {
      const isOver = Date.now() > until + (this.sending.size > 0 ? FLUSH_MS : 0);
      if (isOver || (this.sending.size === 0 && (await this.sendDue()) > until)) return;
    }
  }

  async close(): Promise<void> {
    // A send that is cut off may have to be repeated, so those under way get a moment.
    await Promise.race([Promise.all(this.sending.values()), sleep(1000, undefined, { ref: false })]);
    this.stop.abort();
    await Promise.all(this.sending.values());
  }

  private async deliver(id: string): Promise<void> {
    const { config, store } = this.engine;
    // Synced, so that no message tells of something that a power cut could still take back.
    const delivery = await store.transactSynced(async (tx) => {
      const found = await outbox.findDelivery(tx.db, id);
      if (!found || found.state === "refused" || found.nextAt > tx.now || (await store.owners.isAlive(found.owner)))
        return undefined;
      store.owners.enter();
      await outbox.updateDelivery(tx, id, { owner: store.owners.self });
      return found;
    });
    if (!delivery) return;
    let adapter: ChannelAdapter | undefined;
    try {
      adapter = await this.adapterFor(delivery);
      const { payload } = delivery;
      if ("text" in payload) await this.send(adapter, delivery, payload);
      else await this.openThread(adapter, delivery, payload.threadName);
    } catch (error) {
      if (this.stop.signal.aborted) return;
      const fault =
        error instanceof UserError ? { cause: error.text(messagesIn(config.language)) } : adapter?.faultOf(error);
      if (!fault) throw error;
      await store.transact((tx) => this.fail(tx, delivery, { ...fault, cause: config.secrets.mask(fault.cause) }));
    }
  }

  private adapterFor({ address: { channel, accountId } }: Delivery): Promise<ChannelAdapter> {
    const { config, fetch } = this.engine;
    const account = findAccount(config.accounts, channel, accountId);
    if (!account) throw new UserError((t) => t.channel.isOff(channel, accountId));
    const key = JSON.stringify(account);
    const adapter = this.adapters.get(key) ?? openAdapter(config, account, fetch);
    this.adapters.set(key, adapter);
    return adapter;
  }

  /** Not every client gives up at once when it is told to: one may be sleeping out a rate limit. */
  private async call<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const call = new AbortController();
    const abort = () => call.abort();
    const limit = setTimeout(() => call.abort(new Error(`no answer in ${SEND_TIMEOUT_MS / 1000} s`)), SEND_TIMEOUT_MS);
    this.stop.signal.addEventListener("abort", abort);
    const aborted = once(call.signal, "abort").then(() => Promise.reject(call.signal.reason));
    return Promise.race([work(call.signal), aborted]).finally(() => {
      clearTimeout(limit);
      this.stop.signal.removeEventListener("abort", abort);
    });
  }

  private async send(adapter: ChannelAdapter, delivery: Delivery, { text, asks, about }: Message): Promise<void> {
    const { id, address, partsSent } = delivery;
    const { config, store } = this.engine;
    const parts = split(config.secrets.mask(text), adapter.maxLength);
    for (const [index, part] of parts.entries()) {
      if (index < partsSent) continue;
      const isLast = index === parts.length - 1;
      const buttons = asks && isLast ? buttonsFor(asks, messagesIn(config.language)) : [];
      const outgoing = { id: `${id}-${index}`, text: part, buttons, about };
      await this.call((signal) => adapter.send(address.to, outgoing, signal));
      if (!isLast) await store.transact((tx) => outbox.updateDelivery(tx, id, { parts_sent: index + 1 }));
    }
    await store.transact((tx) => outbox.removeDelivery(tx, id));
  }

  private async openThread(adapter: ChannelAdapter, { id, address }: Delivery, name: string): Promise<void> {
    const { channel, accountId = "" } = address;
    const to = (await this.call(async (signal) => adapter.openThread?.(address.to, name, signal))) ?? address.to;
    const thread = { channel, accountId, to };
    await this.engine.store.transact(async (tx) => {
      await outbox.removeDelivery(tx, id);
      await outbox.readdress(tx, address, thread);
      await this.engine.sessions.rebind(tx, address, thread);
      // A Discord thread's id is older than any message in it.
      await setCursor(tx, { channel, id: accountId }, to, to);
    });
  }

  private async fail(tx: Tx, delivery: Delivery, { cause, isFinal, retryAfterMs }: Fault): Promise<void> {
    const { config } = this.engine;
    const { id, address, payload, tries, scopeId, createdAt } = delivery;
    const t = messagesIn(config.language);
    const overdueAt = createdAt + config.agents.defaults.subagents.announceTimeoutMs;
    const state = isFinal ? "refused" : tx.now >= overdueAt ? "overdue" : "due";
    const backoffAt = tx.now + backoffMs(tries, MAX_BACKOFF_MS);
    const next_at = retryAfterMs ? tx.now + retryAfterMs : Math.min(backoffAt, state === "due" ? overdueAt : backoffAt);
    await outbox.updateDelivery(tx, id, { state, tries: tries + 1, next_at, owner: null, error: encode(cause) });
    if (state === delivery.state || state === "due") return;

    const text = outbox.deliveryProblem({ state, address, error: cause });
    this.log.warn({ delivery: id }, text);
    if (scopeId) recordNotice(tx, scopeId, text(t));
    if (!isFinal || "text" in payload) return;
    // What was meant for a thread that cannot be had is dropped: the child's requester gets it as an announce.
    await outbox.dropLane(tx, address);
    await this.engine.sessions.rebind(tx, address);
    const notice = { text: t.channel.noThread(payload.threadName, cause) };
    await outbox.post(tx, { ...address, threadFor: undefined }, notice, scopeId);
  }
}
