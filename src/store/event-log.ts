// The one way in which fronts follow events.

import { sql } from "kysely";
import type { Event } from "./events.ts";
import { decode } from "./json.ts";
import { prepared } from "./prepared.ts";
import type { Db, Store } from "./store.ts";

const PAGE = 100;
/** Not every event wakes the store's watchers. */
const POLL_MS = 200;

/** `project` is absent for a conversation, and for a request that has no plan yet. */
export type LoggedEvent = Event & { id: number; at: string; scopeId: string; project: string | undefined };

const selectPage = prepared((db, { afterId, scopeId }: { afterId: number; scopeId: string | undefined }) =>
  db
    .selectFrom("events")
    .leftJoin("projects", (join) => join.onRef("projects.id", "=", "events.scope_id").on("request", "is", null))
    .select(["events.id", "at", "event", "scope_id", "name"])
    .where("events.id", ">", afterId)
    .$if(scopeId !== undefined, (query) => query.where("scope_id", "=", scopeId ?? ""))
    .orderBy("events.id")
    .limit(sql.lit(PAGE)),
);

export async function eventPage(db: Db, afterId: number, scopeId?: string): Promise<LoggedEvent[]> {
  return (await selectPage(db, { afterId, scopeId })).map(({ id, at, event, scope_id, name }) => ({
    id,
    at: new Date(at).toISOString(),
    scopeId: scope_id,
    project: name ?? undefined,
    ...decode(event),
  }));
}

/** A cursor that yields each event once and in order, however its reads overlap. It holds one page at a time. */
export class EventTail {
  constructor(
    private readonly store: Store,
    private lastId: number,
    private readonly scopeId?: string,
  ) {}

  /** Yields what has been stored since the last read. */
  async *read(): AsyncGenerator<LoggedEvent> {
    for (let isFull = true; isFull; ) {
      const page = await eventPage(this.store.db, this.lastId, this.scopeId);
      isFull = page.length === PAGE;
      for (const event of page) {
        if (event.id <= this.lastId) continue;
        this.lastId = event.id;
        yield event;
      }
    }
  }

  /** Yields events as they come, and `undefined` each time that it has caught up, until the signal is aborted. */
  async *follow(signal: AbortSignal): AsyncGenerator<LoggedEvent | undefined> {
    for await (const _ of this.store.changes(POLL_MS, signal)) {
      yield* this.read();
      yield undefined;
    }
  }
}
