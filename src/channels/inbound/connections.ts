// Keeps a connection to each bot account that is switched on, as the config and the network come and go.
import { setTimeout as sleep } from "node:timers/promises";
import { type Account, findAccount, hearsNobody } from "../../config/accounts.ts";
import type { Engine } from "../../engine.ts";
import { type Log, UserError } from "../../i18n/messages.ts";
import { connectionKey, openAdapter } from "../adapters.ts";
import { backoffMs } from "../calls.ts";
import { inboundListenerFor } from "./listener.ts";
import type { InboundQueue } from "./queue.ts";

/** A connection that has lasted this long was a good one. */
const STEADY_MS = 120_000;
/** Discord resets the token of a bot that signs in 1,000 times in a day. */
const MAX_BACKOFF_MS = 120_000;

export class Connections {
  private readonly running = new Map<string, { stop: AbortController; done: Promise<void> }>();

  constructor(
    private readonly engine: Engine,
    private readonly queue: InboundQueue,
    private readonly log: Log,
  ) {}

  /** Closes the connections of accounts that are not among these, and opens those that are missing. */
  async reconcile(accounts: readonly Account[]): Promise<void> {
    const bots = accounts.filter(({ channel }) => channel !== "webhook");
    const wanted = new Map(bots.map((bot) => [connectionKey(bot, this.engine.config), bot]));
    for (const [key, { stop, done }] of this.running) {
      if (wanted.has(key)) continue;
      this.running.delete(key);
      stop.abort();
      await done;
    }
    for (const [key, account] of wanted) {
      if (hearsNobody(account))
        this.log.warn({ channel: account.channel }, (t) => t.channel.nobodyListed(`${account.key}.allowFrom`));
      if (this.running.has(key)) continue;
      const stop = new AbortController();
      const done = this.listen(account, stop.signal).catch((error) => {
        if (error instanceof UserError)
          this.log.warn({ channel: account.channel }, (t) => `${account.key}: ${error.text(t)}`);
        else this.engine.stop(error);
      });
      this.running.set(key, { stop, done });
    }
  }

  private async listen(account: Account, signal: AbortSignal): Promise<void> {
    const { engine, log } = this;
    const { channel, id } = account;
    const adapter = await openAdapter(engine.config, account, engine.fetch);
    const current = () => findAccount(engine.config.accounts, channel, id) ?? { ...account, allowFrom: [], rooms: {} };
    const inbound = inboundListenerFor(engine, this.queue, current, log);
    for (let failures = 0; !signal.aborted; failures++) {
      const began = Date.now();
      const fault = await adapter.listen?.(inbound, signal).catch(adapter.faultOf);
      if (!fault || signal.aborted) return;
      if (Date.now() - began > STEADY_MS) failures = 0;
      const cause = engine.config.secrets.mask(fault.cause);
      const waitMs = fault.retryAfterMs ?? backoffMs(failures, MAX_BACKOFF_MS);
      log.warn({ channel, account: id }, (t) => t.channel.disconnected(channel, cause, Math.ceil(waitMs / 1000)));
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }
}
