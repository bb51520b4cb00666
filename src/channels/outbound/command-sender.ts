// Empties the outbox for a command or a program that has put something into it, unless a gateway does.
import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../../engine.ts";
import { type LocalizedText, messagesIn } from "../../i18n/messages.ts";
import type { ChannelAddress } from "../../outbox/addresses.ts";
import { deliveryProblem, findDelivery, listDeliveries, post } from "../../outbox/outbox.ts";
import { whilePolling } from "../../polling.ts";
import { gatewayUrl } from "../../store/gateways.ts";
import { OutboxSender } from "./outbox-sender.ts";

const POLL_MS = 100;

export class CommandSender {
  /** Set by a command that has to send even if it runs no work: its own message, or those that a crash has left. */
  isNeeded = false;
  private readonly outboxSender: OutboxSender;
  private readonly reportedIds = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly front: { signal: AbortSignal; warn(problem: LocalizedText): void },
  ) {
    // What goes wrong meanwhile is among the events that the command shows.
    this.outboxSender = new OutboxSender(engine, { info() {}, warn() {} });
  }

  /** Sends while the work goes on, and for a moment after. Warns of the messages that remain unsent. */
  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    const { engine, front, outboxSender } = this;
    if (engine.config.accounts.length === 0) return work();
    const began = Date.now();
    try {
      const result = await whilePolling(work(), POLL_MS, async () => {
        if (await this.isResponsible()) await outboxSender.sendDue();
      });
      if (!(await this.isResponsible())) return result;
      await outboxSender.flush(front.signal);
      const left = (await listDeliveries(engine.store.db)).filter(
        ({ id, createdAt, error }) => createdAt >= began && error && !this.reportedIds.has(id),
      );
      const problems = new Map(left.map(deliveryProblem).map((text) => [text(messagesIn()), text]));
      for (const text of problems.values()) front.warn(text);
      return result;
    } finally {
      await outboxSender.close();
    }
  }

  /** Returns what is wrong, if the channel refuses the message or has not taken it within `announceTimeoutMs`. */
  async deliver(address: ChannelAddress, text: string): Promise<LocalizedText | undefined> {
    const { store, config } = this.engine;
    this.isNeeded = true;
    const id = await store.transactSynced((tx) => post(tx, address, { text, isMarkdown: true }));
    this.reportedIds.add(id);
    for (const until = Date.now() + config.agents.defaults.subagents.announceTimeoutMs; ; await sleep(POLL_MS / 4)) {
      this.front.signal.throwIfAborted();
      const delivery = await findDelivery(store.db, id);
      if (!delivery) return undefined;
      if (delivery.state !== "due" || Date.now() > until) return deliveryProblem(delivery);
    }
  }

  private async isResponsible(): Promise<boolean> {
    return (this.isNeeded || this.engine.hasWorked()) && !(await gatewayUrl(this.engine.store));
  }
}
