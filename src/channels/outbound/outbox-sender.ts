// Empties the outbox. A message leaves it only once its channel has taken it, so one whose fate is unknown is sent again.
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_ACCOUNT } from "../../config/accounts.ts";
import type { Engine } from "../../engine.ts";
import { type Log, messagesIn, UserError } from "../../i18n/messages.ts";
import type { Delivery, FileMessage, Message } from "../../outbox/outbox.ts";
import * as outbox from "../../outbox/outbox.ts";
import { pruneSpool, readSpooled } from "../../outbox/spool.ts";
import { recordNotice } from "../../store/events.ts";
import { encode } from "../../store/json.ts";
import { livingAmong } from "../../store/owners.ts";
import type { Tx } from "../../store/store.ts";
import type { ChannelAdapter, Fault } from "../adapter.ts";
import { Adapters } from "../adapters.ts";
import { buttonsFor } from "../buttons.ts";
import { backoffMs, withTimeLimit } from "../calls.ts";
import { type AccountRef, setCursor } from "../inbound/store.ts";
import { chatIdOf, knownAddress, presentAddress, recordMove } from "../moved-chats.ts";
import { recordSent } from "../sent-messages.ts";

const MAX_AT_ONCE = 8;
const MAX_BACKOFF_MS = 30_000;
/** How long a command that is done waits for its messages. */
const FLUSH_MS = 5000;

/** A delivery that this process has claimed, with its chat's present address. */
type Claimed = Delivery & { account: AccountRef; to: string };

export class OutboxSender {
  private readonly sending = new Map<string, Promise<void>>();
  private uploads = 0;
  private readonly adapters: Adapters;
  private readonly stop = new AbortController();

  constructor(
    private readonly engine: Engine,
    private readonly log: Log,
  ) {
    this.adapters = new Adapters(engine);
  }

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

  /** Sends what can be sent within a few seconds. The time that files take does not count. */
  async flush(signal: AbortSignal): Promise<void> {
    for (let until = Date.now() + FLUSH_MS; !signal.aborted; await sleep(20)) {
      if (this.uploads > 0) until += 20;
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
      const account = { channel: found.address.channel, id: found.address.accountId ?? DEFAULT_ACCOUNT };
      return { ...found, account, to: await presentAddress(tx.db, account, found.address.to) };
    });
    if (!delivery) return;
    let adapter: ChannelAdapter | undefined;
    try {
      const { address, payload } = delivery;
      adapter = await this.adapters.of(address.channel, address.accountId);
      if ("text" in payload) await this.send(adapter, delivery, payload);
      else if ("file" in payload) await this.sendFile(adapter, delivery, payload);
      else await this.openThread(adapter, delivery, payload.threadName);
    } catch (error) {
      if (this.stop.signal.aborted) return;
      const fault =
        error instanceof UserError ? { cause: error.text(messagesIn(config.language)) } : adapter?.faultOf(error);
      if (!fault) throw error;
      await store.transact((tx) => this.fail(tx, delivery, { ...fault, cause: config.secrets.mask(fault.cause) }));
    }
  }

  private async send(adapter: ChannelAdapter, delivery: Claimed, message: Message): Promise<void> {
    const { id, to, partsSent } = delivery;
    const { text, isMarkdown, about } = message;
    const { config } = this.engine;
    const { partsOf } = await import("./parts.ts");
    const parts = partsOf(config.secrets.mask(text), isMarkdown, adapter);
    if (parts.length <= partsSent) return this.markSent(delivery, undefined);
    for (const [index, part] of parts.entries()) {
      if (index < partsSent) continue;
      const isLast = index === parts.length - 1;
      const buttons = isLast ? buttonsFor(message, messagesIn(config.language)) : [];
      const outgoing = { ...part, id: `${id}-${index}`, buttons, about };
      const messageId = await withTimeLimit(this.stop.signal, (signal) => adapter.send(to, outgoing, signal));
      await this.markSent(delivery, messageId, isLast ? undefined : index + 1);
    }
  }

  private async sendFile(adapter: ChannelAdapter, delivery: Claimed, { file }: FileMessage): Promise<void> {
    const { id, to } = delivery;
    const { config, store } = this.engine;
    const bytes = await readSpooled(config, file);
    const isGone = { cause: messagesIn(config.language).channel.files.copyIsGone, isFinal: true };
    if (!bytes) return store.transact((tx) => this.fail(tx, delivery, isGone));
    const upload = async (signal: AbortSignal) => adapter.sendFile?.(to, { id, name: file.name, bytes }, signal);
    this.uploads++;
    const messageId = await withTimeLimit(this.stop.signal, upload, bytes.length).finally(() => this.uploads--);
    await this.markSent(delivery, messageId);
    await pruneSpool(config, store.db, file);
  }

  /** Without `partsSent`, the whole delivery is done. */
  private markSent({ id, account, payload }: Claimed, messageId: string | undefined, partsSent?: number) {
    const subject = "subject" in payload && payload.subject;
    return this.engine.store.transact(async (tx) => {
      if (subject && messageId) await recordSent(tx, account, messageId, subject);
      await (partsSent ? outbox.updateDelivery(tx, id, { parts_sent: partsSent }) : outbox.removeDelivery(tx, id));
    });
  }

  private async openThread(adapter: ChannelAdapter, delivery: Claimed, name: string): Promise<void> {
    const { id, address, account, to: at } = delivery;
    const open = async (signal: AbortSignal) => adapter.openThread?.(at, { id, name }, signal);
    const opened = (await withTimeLimit(this.stop.signal, open)) ?? at;
    await this.engine.store.transact(async (tx) => {
      const to = await knownAddress(tx.db, account, opened);
      const thread = { channel: account.channel, accountId: account.id, to };
      await outbox.removeDelivery(tx, id);
      await outbox.readdress(tx, address, thread);
      await this.engine.sessions.rebind(tx, address, thread);
      // A Discord thread's id is older than any message in it.
      await setCursor(tx, account, to, to);
    });
  }

  private async fail(tx: Tx, delivery: Claimed, { cause, isFinal, retryAfterMs, movedTo }: Fault): Promise<void> {
    const { config } = this.engine;
    const { id, address, payload, tries, scopeId, createdAt } = delivery;
    // A chat moves only once, so this cannot go round in circles.
    if (movedTo && delivery.to === address.to) {
      await recordMove(tx, delivery.account, chatIdOf(address.to), movedTo);
      return outbox.updateDelivery(tx, id, { owner: null });
    }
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
    if ("file" in payload)
      return void (await outbox.post(
        tx,
        address,
        { text: t.channel.files.notSent(payload.file.name, cause) },
        scopeId,
      ));
    // What was meant for a thread that cannot be had is dropped: the child's requester gets it as an announce.
    await outbox.dropLane(tx, address);
    await this.engine.sessions.rebind(tx, address);
    const notice = { text: t.channel.noThread(payload.threadName, cause) };
    await outbox.post(tx, { ...address, threadFor: undefined }, notice, scopeId);
  }
}
