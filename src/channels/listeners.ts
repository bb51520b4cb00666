// Keeps a connection to each bot account that is switched on, as the config and the network come and go.
import { setTimeout as sleep } from "node:timers/promises";
import { type Account, findAccount } from "../config/accounts.ts";
import { type Log, Refusal } from "../i18n/messages.ts";
import type { Muster } from "../muster.ts";
import { backoffMs } from "./link.ts";
import { openLink } from "./links.ts";
import { earFor } from "./reception.ts";

/** A connection that has lasted this long was a good one. */
const STEADY_MS = 120_000;
/** Discord resets the token of a bot that signs in 1,000 times in a day. */
const LONGEST_REST_MS = 120_000;

export class Listeners {
  /** By all that a connection depends on. */
  private readonly running = new Map<string, { stop: AbortController; done: Promise<void> }>();

  constructor(
    private readonly muster: Muster,
    private readonly log: Log,
  ) {}

  async match(accounts: readonly Account[]): Promise<void> {
    const bots = accounts.filter(({ channel }) => channel !== "webhook");
    const wanted = new Map(bots.map((bot) => [JSON.stringify([bot.channel, bot.id, bot.token, bot.apiRoot]), bot]));
    for (const [key, { stop, done }] of this.running) {
      if (wanted.has(key)) continue;
      this.running.delete(key);
      stop.abort();
      await done;
    }
    for (const [key, account] of wanted) {
      if (account.allowFrom.length === 0)
        this.log.warn({ channel: account.channel }, (t) => t.channel.nobodyListed(`${account.key}.allowFrom`));
      if (this.running.has(key)) continue;
      const stop = new AbortController();
      const done = this.listen(account, stop.signal).catch((error) => {
        if (error instanceof Refusal)
          this.log.warn({ channel: account.channel }, (t) => `${account.key}: ${error.text(t)}`);
        else this.muster.worker.halt(error);
      });
      this.running.set(key, { stop, done });
    }
  }

  private async listen(account: Account, signal: AbortSignal): Promise<void> {
    const { muster, log } = this;
    const { channel, id } = account;
    const link = await openLink(muster.config, account, muster.models.fetch);
    const current = () => findAccount(muster.config.accounts, channel, id) ?? { ...account, allowFrom: [] };
    const ear = earFor(muster, current, log, (bot) =>
      log.info({ channel, account: id }, (t) => t.channel.connected(channel, bot)),
    );
    for (let failures = 0; !signal.aborted; failures++) {
      const began = Date.now();
      const fault = await link.listen?.(ear, signal).catch(link.faultOf);
      if (!fault || signal.aborted) return;
      if (Date.now() - began > STEADY_MS) failures = 0;
      const waitMs = fault.retryAfterMs ?? backoffMs(failures, LONGEST_REST_MS);
      log.warn({ channel, account: id }, (t) => t.channel.disconnected(channel, fault.cause, Math.ceil(waitMs / 1000)));
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }
}
