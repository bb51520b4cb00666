// Passes the home's events to a program's listeners: in order, once each, and from the moment that each was added.

import type { Engine } from "../engine.ts";
import { messagesIn } from "../i18n/messages.ts";
import type { Event as PublicEvent } from "../index.ts";
import { eventText } from "../projects/notifications/event-text.ts";
import { EventTail, type LoggedEvent } from "../store/event-log.ts";
import { lastEventId } from "../store/events.ts";

type Events = AsyncIterable<LoggedEvent | undefined>;

interface Subscription {
  listener(event: PublicEvent): void;
  tail: Promise<EventTail>;
  stop: AbortController;
}

export class Feed {
  private readonly subscriptions = new Set<Subscription>();

  constructor(private readonly engine: Engine) {}

  add(listener: Subscription["listener"]): () => void {
    const { store } = this.engine;
    const tail = lastEventId(store.db).then((id) => new EventTail(store, id));
    const subscription = { listener, tail, stop: new AbortController() };
    this.subscriptions.add(subscription);
    this.deliver(subscription, (tail) => tail.follow(subscription.stop.signal)).catch(this.engine.stop);
    return () => {
      this.subscriptions.delete(subscription);
      subscription.stop.abort();
    };
  }

  /** Settles when all that is stored has been passed on. */
  async catchUp(): Promise<void> {
    for (const subscription of this.subscriptions) await this.deliver(subscription, (tail) => tail.read());
  }

  async close(): Promise<void> {
    for (const { stop } of this.subscriptions) stop.abort();
    await this.catchUp().finally(() => this.subscriptions.clear());
  }

  private async deliver(subscription: Subscription, read: (tail: EventTail) => Events): Promise<void> {
    for await (const event of read(await subscription.tail)) {
      if (!event) continue;
      const { id, at, type, project } = event;
      const taskId = ("taskId" in event && event.taskId) || undefined;
      const news = "news" in event ? event.news : undefined;
      const text = eventText(event, messagesIn(this.engine.config.language));
      const published = { id, at, type, project, taskId, news, text };
      // What a listener throws is its program's to deal with, as with a timer.
      queueMicrotask(() => this.subscriptions.has(subscription) && subscription.listener(published));
    }
  }
}
