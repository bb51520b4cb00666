// Passes the home's events to a program's listeners: in order, once each, and from the moment that each was added.

import type { Engine } from "../engine.ts";
import { messagesIn } from "../i18n/messages.ts";
import type { Event } from "../index.ts";
import { eventPage } from "../projects/event-page.ts";
import { eventText } from "../projects/event-text.ts";
import { lastEventId } from "../store/events.ts";

const POLL_MS = 200;

export class Feed {
  /** With the id of the last event that each has had. */
  private readonly listeners = new Set<{ hear(event: Event): void; lastId: Promise<number> | number }>();
  private following: AbortController | undefined;
  private passing: Promise<void> = Promise.resolve();

  constructor(private readonly engine: Engine) {}

  add(hear: (event: Event) => void): () => void {
    const listener = { hear, lastId: lastEventId(this.engine.store.db) };
    this.listeners.add(listener);
    if (!this.following) this.follow().catch((error) => this.engine.worker.halt(error));
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size === 0) this.stopFollowing();
    };
  }

  /** Settles when all that is stored has been heard. */
  catchUp(): Promise<void> {
    this.passing = this.passing.then(() => this.passOn());
    return this.passing;
  }

  async close(): Promise<void> {
    this.stopFollowing();
    await this.catchUp().finally(() => this.listeners.clear());
  }

  private stopFollowing(): void {
    this.following?.abort();
    this.following = undefined;
  }

  private async follow(): Promise<void> {
    this.following = new AbortController();
    for await (const _ of this.engine.store.changes(POLL_MS, this.following.signal)) await this.catchUp();
  }

  private async passOn(): Promise<void> {
    const { store, config } = this.engine;
    for (const listener of this.listeners) {
      const next = async () => eventPage(store.db, await listener.lastId);
      for (let page = await next(); page.length > 0; page = await next()) {
        for (const event of page) {
          const { id, at, type, project } = event;
          const about = {
            taskId: ("taskId" in event && event.taskId) || undefined,
            news: "news" in event ? event.news : undefined,
          };
          const heard = { id, at, type, project, ...about, text: eventText(event, messagesIn(config.language)) };
          listener.lastId = id;
          // What a listener throws is its program's to deal with, as with a timer.
          queueMicrotask(() => this.listeners.has(listener) && listener.hear(heard));
        }
      }
    }
  }
}
