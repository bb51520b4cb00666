// Fetches what a stored message only refers to: its files, and the message that it replies to.
import { setTimeout as sleep } from "node:timers/promises";
import { findAccount } from "../../config/accounts.ts";
import type { Engine } from "../../engine.ts";
import { type LocalizedText, UserError } from "../../i18n/messages.ts";
import type { Subject } from "../../outbox/outbox.ts";
import { requireRoom } from "../../outbox/spool.ts";
import { MAX_ATTACHMENT_MB } from "../../sessions/inputs/limits.ts";
import { contained } from "../../store/faults.ts";
import type { ChannelAdapter, Quote, RemoteFile } from "../adapter.ts";
import type { Adapters } from "../adapters.ts";
import { backoffMs, withTimeLimit } from "../calls.ts";
import { subjectOf } from "../sent-messages.ts";
import { isAllowed } from "./admission.ts";
import { downloadInto, downloadsOf, safeName } from "./downloads.ts";
import type { Unhandled } from "./store.ts";

const MAX_QUOTED_CHARS = 20_000;
const MAX_BACKOFF_MS = 30_000;
const PATIENCE_MS = 120_000;

type Work<Result> = (adapter: ChannelAdapter, signal: AbortSignal, onProgress: () => void) => Promise<Result>;

export interface Materials {
  /** Paths on this machine. */
  files: string[];
  /** Why something in the message could not be taken. */
  problems: LocalizedText[];
  /** The text that it replies to, unless that is a report or a question of `subject`. */
  quoted?: string | undefined;
  quotesBot?: boolean | undefined;
  subject?: Subject | undefined;
}

export class MaterialsFetcher {
  private readonly found: Materials = { files: [], problems: [] };

  constructor(
    private readonly engine: Engine,
    private readonly adapters: Adapters,
    private readonly received: Unhandled,
  ) {}

  /** Rejects only if the engine stops. */
  async fetch(): Promise<Materials> {
    const { found, received } = this;
    if (received.arrival.kind === "press") return found;
    const { files = [], unsupported, quote } = received.arrival;
    if (unsupported) found.problems.push((t) => t.channel.unsupported[unsupported]);
    for (const file of files) await this.download(file);
    if (quote)
      await this.follow(quote).catch((error) => {
        const { text } = contained(error);
        found.problems.push((t) => t.channel.quoteUnread(text(t)));
      });
    // What a stop has cut short is no problem of the message's.
    this.engine.stopping.throwIfAborted();
    return found;
  }

  private get account() {
    const { channel, id } = this.received.account;
    return findAccount(this.engine.config.accounts, channel, id);
  }

  private async follow({ id, message, isThreadRoot }: Quote): Promise<void> {
    const { found, received, engine } = this;
    const subject = await subjectOf(engine.store.db, received.account, id);
    if (subject) {
      // A thread under a question goes on after the answer.
      const open = isThreadRoot && subject.questionId ? await engine.questions.open(subject.projectId) : undefined;
      if (open?.some((question) => question.id === subject.questionId) ?? true) found.subject = subject;
      return;
    }
    const quoted = message ?? (await this.withRetry(async (adapter, signal) => adapter.fetchQuoted?.(id, signal)));
    if (!quoted) return;
    const { text, files = [], unsupported, senderId = "" } = quoted;
    found.quotesBot = quoted.isOwn;
    const names = files.map(({ name }) => `[${safeName(name)}]`);
    found.quoted = engine.config.secrets.mask([text, ...names].join("\n").trim()).slice(0, MAX_QUOTED_CHARS);
    if (unsupported) found.problems.push((t) => t.channel.unsupported[unsupported]);
    const mayDownload = quoted.isOwn || (this.account && isAllowed(this.account, received.arrival.room, senderId));
    for (const file of files) {
      if (mayDownload) await this.download(file);
      else found.problems.push((t) => t.channel.files.notTaken(safeName(file.name), t.channel.files.ofStranger));
    }
  }

  private async download({ ref, name: given, size }: RemoteFile): Promise<void> {
    const { found, received, engine } = this;
    const name = safeName(engine.config.secrets.mask(given));
    const maxMb = Math.min(this.account?.fileMb.download ?? MAX_ATTACHMENT_MB, MAX_ATTACHMENT_MB);
    const folder = downloadsOf(engine.config, received.key, ref);
    try {
      // Feishu does not say how large a file is.
      requireRoom(size ?? 1, maxMb);
      const file = await this.withRetry((adapter, signal, onProgress) => {
        const get = async () => (await adapter.download?.(ref, signal)) ?? Promise.reject(new Error("no downloads"));
        return downloadInto(folder, { name, maxMb, get, onProgress });
      });
      found.files.push(file);
    } catch (error) {
      const { text } = contained(error);
      found.problems.push((t) => t.channel.files.notTaken(name, text(t)));
    }
  }

  /** The chat waits meanwhile. Time counts only while the channel is otherwise up, so an outage of any length loses nothing. */
  private async withRetry<Result>(work: Work<Result>): Promise<Result> {
    const { stopping } = this.engine;
    for (let [tries, failingSince] = [0, Date.now()]; ; tries++) {
      const adapter = await this.adapters.of(this.received.account.channel, this.received.account.id);
      try {
        return await withTimeLimit(stopping, (signal, onProgress) => work(adapter, signal, onProgress));
      } catch (error) {
        stopping.throwIfAborted();
        if (error instanceof UserError) throw error;
        const { cause, isFinal, retryAfterMs: waitMs = backoffMs(tries, MAX_BACKOFF_MS) } = adapter.faultOf(error);
        const isDown = !isFinal && !(await this.isUp(adapter));
        if (isDown) failingSince = Date.now() + waitMs;
        else if (isFinal || Date.now() + waitMs - failingSince > PATIENCE_MS)
          throw new UserError(() => this.engine.config.secrets.mask(cause));
        await sleep(waitMs, undefined, { signal: stopping }).catch(() => {});
      }
    }
  }

  private isUp(adapter: ChannelAdapter): Promise<boolean> {
    return withTimeLimit(this.engine.stopping, async (signal) => adapter.identify?.(signal)).then(Boolean, () => false);
  }
}
