// The event stream. Events are read from the store only when the client has room for them, so a slow one holds up nothing
// and costs one page of memory.
import { eventPage } from "../projects/event-page.ts";
import type { Store } from "../store/store.ts";

/** Not every event wakes the store's watchers. */
const POLL_MS = 200;
const KEEP_ALIVE_MS = 15_000;

async function* frames(store: Store, afterId: number, signal: AbortSignal): AsyncGenerator<string> {
  // With an id from the start, a client that is cut off before any event still misses none.
  yield `retry: 1000\nid: ${afterId}\n\n`;
  let [last, sentAt] = [afterId, Date.now()];
  for await (const _ of store.changes(POLL_MS, signal)) {
    for (
      let page = await eventPage(store.db, last);
      page.length > 0 && !signal.aborted;
      page = await eventPage(store.db, last)
    ) {
      yield page.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`).join("");
      [last, sentAt] = [page.at(-1)?.id ?? last, Date.now()];
    }
    if (Date.now() - sentAt < KEEP_ALIVE_MS) continue;
    yield ":\n\n";
    sentAt = Date.now();
  }
}

export function eventStream(store: Store, afterId: number): Response {
  const gone = new AbortController();
  const source = frames(store, afterId, gone.signal);
  const body = new ReadableStream({
    async pull(controller) {
      const { value } = await source.next();
      if (value) controller.enqueue(Buffer.from(value));
    },
    async cancel() {
      gone.abort();
      await source.return(undefined);
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}
