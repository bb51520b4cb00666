// What a model reads of the messages in its session's inbox.
import { contextBudgetBytes, maxBytesPerText } from "../../agent/context-budget.ts";
import { asData, asNote } from "../../agent/marking.ts";
import type { Entry } from "../../agent/transcript.ts";
import { prompt } from "../../assets.ts";
import { charsIn, cutWithPointer } from "../../tools/long-text.ts";
import type { InboxMessage } from "../store/inbox.ts";

/** Room for the pointer to the whole, and a little of the text. */
const MIN_SHARE_CHARS = 400;

export const steerOf = (message: string) =>
  ({ kind: "steer", text: `${asNote(prompt("session/steer"))}\n${message}` }) as const;

/** Inbox messages as transcript entries. However many announces come together, they share one budget. */
export function entriesFor(messages: InboxMessage[], contextWindow: number | undefined, fullTexts: string): Entry[] {
  const announces = messages.filter((message) => message.kind === "announce");
  const headBytes = announces.reduce((sum, { head }) => sum + head.length, 0);
  const share = maxBytesPerText(
    announces.map(({ body }) => body),
    contextBudgetBytes(contextWindow) - headBytes,
  );
  const entries = messages.flatMap((message): Entry[] => {
    if (message.kind !== "announce") return message.kind === "silence" ? [] : [{ role: "user", text: message.text }];
    const body = cutWithPointer(message.body, Math.max(MIN_SHARE_CHARS, charsIn(share, message.body)), fullTexts);
    const files = message.files?.length ? message.files : undefined;
    return [{ role: "user", text: `${asNote(message.head)}\n${asData(body)}`, files }];
  });
  return entries.length > 0 ? entries : [{ role: "user", text: asNote(prompt("session/announce-none")) }];
}
