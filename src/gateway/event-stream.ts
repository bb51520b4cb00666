import { EventTail } from "../store/event-log.ts";
import type { Store } from "../store/store.ts";

const KEEP_ALIVE_MS = 15_000;

async function* frames(store: Store, afterId: number, signal: AbortSignal): AsyncGenerator<string> {
  // With an id from the start, a client that is cut off before any event still misses none.
  yield `retry: 1000\nid: ${afterId}\n\n`;
  let sentAt = Date.now();
  for await (const event of new EventTail(store, afterId).follow(signal)) {
    if (!event && Date.now() - sentAt < KEEP_ALIVE_MS) continue;
    yield event ? `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n` : ":\n\n";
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
