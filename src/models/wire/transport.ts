// The `fetch` for the provider packages. They see only a well-formed event stream: anything else that a server sends,
// under any status, is thrown as a `WireError`.
import { createParser } from "eventsource-parser";
import { causeOf } from "../../i18n/messages.ts";
import { parsedJson } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import type { FetchFailure } from "../http.ts";
import { ChatChunks } from "./chat-chunks.ts";
import { errorIn, errorReply, plainText, WireError } from "./errors.ts";

/** How long a server may take to close its response after its last event, so that the connection can be used again. */
const LINGER_MS = 1000;
const LAST_EVENTS = ["message_stop", "response.completed", "response.incomplete"];
const EVENT_STREAM = /^(data|event|id|retry|error)?:/;

export interface CallHooks {
  /** Returns the body to send instead. */
  rewrite(body: string): string;
  /** Called for any bytes, including keep-alives. */
  onBytes(): void;
}

/** A package's model serves concurrent calls, and passes only the abort signal from a call to `fetch`. */
export const hooksBySignal = new WeakMap<AbortSignal, CallHooks>();

type Reader = ReadableStreamDefaultReader<Uint8Array>;

const dropped = (error: unknown) => new WireError({ kind: "transient", text: () => causeOf(error) });
const unfinished = () => new WireError({ kind: "transient", text: (t) => t.model.unfinished(undefined) });

function connectionError(error: unknown): unknown {
  const { cause, wasConnected } = error as Partial<FetchFailure>;
  // The request was never made, or was aborted.
  if (wasConnected === undefined) return error;
  const [first = cause] = cause instanceof AggregateError ? cause.errors : [];
  return wasConnected ? dropped(first) : new WireError({ kind: "unreachable", text: () => causeOf(first) });
}

async function* textsOf(reader: Reader, onBytes: (() => void) | undefined): AsyncGenerator<string, void> {
  const decoder = new TextDecoder();
  for (;;) {
    const { done, value } = await reader.read().catch((error) => Promise.reject(dropped(error)));
    if (done) return;
    onBytes?.();
    yield decoder.decode(value, { stream: true });
  }
}

async function readUntil(texts: AsyncGenerator<string, void>, isEnough: (text: string) => boolean): Promise<string> {
  let text = "";
  while (!isEnough(text)) {
    const { done, value } = await texts.next();
    if (done) break;
    text += value;
  }
  return text;
}

/** The data of each event. `head` has been read already. */
async function* eventsOf(head: string, texts: AsyncGenerator<string, void>): AsyncGenerator<string[]> {
  const found: string[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => {
      if (event === "error" && !errorIn(parsedJson(data))) found.push(asError(data));
      // Some servers put no blank line between events.
      else found.push(...(data.includes("\n") && !parsedJson(data) ? data.split("\n") : [data]));
    },
    // llama.cpp has a field of its own for errors, and others break off into a bare JSON body.
    onError({ field, value = "", line = "" }) {
      if (field === "error") found.push(asError(value));
      else if (errorIn(parsedJson(line))) found.push(line);
    },
  });
  parser.feed(head);
  yield found.splice(0);
  for await (const text of texts) {
    parser.feed(text);
    yield found.splice(0);
  }
  // The last event may lack its blank line, or may have been cut in the middle.
  parser.feed("\n\n");
  yield found.filter((data) => data === "[DONE]" || parsedJson(data));
}

const asError = (data: string) => JSON.stringify({ error: parsedJson(data) ?? data });

/** Yields the validated values for the package, in the batches in which they arrived. */
async function* validatedEvents(
  batches: AsyncIterable<string[]> | string[][],
  chat: ChatChunks | undefined,
): AsyncGenerator<unknown[], void, void> {
  let values: unknown[] = [];
  try {
    for await (const batch of batches) {
      for (const data of batch) {
        if (data.trim() === "[DONE]") return yield [...values, ...(chat?.last() ?? [])];
        if (!/^\s*\{/.test(data)) continue;
        const value = parsedJson(data);
        if (!value) throw unfinished();
        if (errorIn(value)) throw new WireError(errorReply(data));
        values.push(chat ? chat.normalize(value) : value);
        if (isMap(value) && LAST_EVENTS.includes(String(value.type))) return yield values;
      }
      yield values;
      values = [];
    }
    if (chat && !chat.isFinished) throw unfinished();
  } catch (error) {
    yield values;
    if (!chat?.isFinished) throw error;
  }
}

function eventStream(batches: AsyncGenerator<unknown[], unknown>, reader: Reader): Response {
  const cancel = () => reader.cancel().catch(() => {});
  async function linger(): Promise<void> {
    const timer = setTimeout(cancel, LINGER_MS).unref();
    while (!(await reader.read()).done);
    clearTimeout(timer);
  }
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        for (;;) {
          const { done, value } = await batches.next();
          if (done) {
            linger().catch(() => {});
            return controller.close();
          }
          if (value.length > 0)
            return controller.enqueue(Buffer.from(value.map((one) => `data: ${JSON.stringify(one)}\n\n`).join("")));
        }
      },
      cancel,
    },
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

/** `isChat`: the format is chat completions. */
export function providerFetch(send: typeof fetch, isChat: boolean): typeof fetch {
  return async (url, init = {}) => {
    const hooks = init.signal ? hooksBySignal.get(init.signal) : undefined;
    const body = hooks?.rewrite(String(init.body)) ?? init.body;
    const response = await send(url, { ...init, body }).catch((error) => Promise.reject(connectionError(error)));
    const { status } = response;
    const location = response.headers.get("location");
    if (status >= 300 && status < 400 && location)
      throw new WireError({ kind: "unusable", text: (t) => t.model.redirected(location) });
    if (status >= 300) {
      const text = await response.text().catch(() => "");
      throw new WireError(errorReply(text, status, Object.fromEntries(response.headers)));
    }
    if (!response.body) throw unfinished();

    // The content type is often wrong, so the body's first characters decide what it is.
    const reader = response.body.getReader();
    const texts = textsOf(reader, hooks?.onBytes);
    const head = (await readUntil(texts, (text) => /^\s*(\S.{5}|\S.*\n)/.test(text))).trimStart();
    const chat = isChat ? new ChatChunks() : undefined;
    if (EVENT_STREAM.test(head)) return eventStream(validatedEvents(eventsOf(head, texts), chat), reader);

    const whole = head + (await readUntil(texts, () => false));
    const [value] = [parsedJson(whole)].flat();
    if (errorIn(value)) throw new WireError(errorReply(whole));
    if (chat && isMap(value) && Array.isArray(value.choices))
      return eventStream(validatedEvents([[whole, "[DONE]"]], chat), reader);
    if (whole === "" || (whole.startsWith("{") && !value)) throw unfinished();
    throw new WireError({ kind: "unusable", text: (t) => t.model.notAnApi(plainText(whole)) });
  };
}
