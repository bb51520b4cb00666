import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "../../agent/transcript.ts";
import { timeText } from "../../i18n/figures.ts";
import type { Messages } from "../../i18n/messages.ts";
import { eventText } from "../../projects/notifications/event-text.ts";
import { EventTail } from "../../store/event-log.ts";
import type { Context } from "../context.ts";
import { oneLine } from "../terminal.ts";

const POLL_MS = 200;

/** Each call returns what is new since the last, and whether more can still come. */
type Reader = () => Promise<{ items: { value: object; text: string }[]; isOver: boolean }>;

const indented = (text: string) => text.trimEnd().replace(/^/gm, "  ");

function entryText(entry: Entry, at: number, t: Messages): string {
  const block = (heading: string, body: string) => `${timeText(at)} ${heading}\n${indented(body)}`;
  switch (entry.role) {
    case "user":
      return block(t.logs.message, entry.text);
    case "assistant": {
      const parts = entry.parts.map((part) => {
        if (part.type === "call") return `→ ${part.name} ${part.input}`;
        return part.type === "text" ? part.text : t.logs.reasoning(part.text);
      });
      return block(entry.model, parts.join("\n"));
    }
    case "tool":
      return block(entry.isError ? t.logs.toolError : t.logs.toolResult, entry.text);
    case "compaction":
      return block(t.logs.compaction, entry.summary);
    case "started":
      return "";
  }
}

function eventReader({ engine, t }: Context, projectId: string): Reader {
  const tail = new EventTail(engine.store, 0, projectId);
  return async () => {
    const items = [];
    for await (const { scopeId: _, project: __, ...event } of tail.read())
      items.push({ value: event, text: `${timeText(Date.parse(event.at))} ${oneLine(eventText(event, t))}` });
    return { items, isOver: false };
  };
}

function transcriptReader({ engine, t }: Context, projectId: string, typedId: string): Reader {
  const shown = new Map<string, number>();
  return async () => {
    const { state, attempts } = await engine.projectViews.task(projectId, typedId);
    const items = [];
    for (const attempt of attempts) {
      const { sessionKey, number, candidate, outcome } = attempt;
      const title = [t.view.attempt(number, candidate), candidate && outcome && t.standing[outcome.status], sessionKey];
      let position = shown.get(sessionKey) ?? 0;
      for (const { entry, at } of await engine.projectViews.transcriptOf(attempt, position)) {
        const heading = position++ === 0 ? `── ${title.filter(Boolean).join(" · ")}\n` : "";
        items.push({ value: { sessionKey, at: new Date(at), ...entry }, text: heading + entryText(entry, at, t) });
      }
      shown.set(sessionKey, position);
    }
    return { items, isOver: state.completedAt !== undefined };
  };
}

/** `--follow` goes on for as long as a process is working on the project. */
export async function logs(context: Context, name: string, taskId: string | undefined, { follow = false }) {
  const { engine, terminal, json, signal } = context;
  const { id } = await engine.projectViews[taskId === undefined ? "find" : "findPlanned"](name);
  const read = taskId === undefined ? eventReader(context, id) : transcriptReader(context, id, taskId);
  const values: object[] = [];
  for (;;) {
    const isHeld = (await engine.projectViews.status(id)) === "held";
    const { items, isOver } = await read();
    for (const { value, text } of items) {
      if (json) values.push(value);
      else if (text) terminal.print(text);
    }
    if (!follow || !isHeld || isOver) break;
    await sleep(POLL_MS, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
  if (json) terminal.printJson(values);
}
