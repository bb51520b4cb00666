// An outside agent accepts only text, and a new process has no history, so the first prompt includes the transcript.
import { asData, asNote } from "../agent/marking.ts";
import { prompt } from "../assets.ts";
import { callsOf, type Message, textOf } from "../models/conversation.ts";
import { cutWithPointer, headAndTail } from "../tools/long-text.ts";

const MAX_HISTORY_CHARS = 200_000;
const MAX_STEP_CHARS = 4000;

function recordOf(message: Message): string {
  if (message.role === "user") return `user:\n${message.text}`;
  if (message.role === "tool") return `result:\n${headAndTail(message.text, MAX_STEP_CHARS)}`;
  const calls = callsOf(message).map(({ name, input }) => `${name} ${headAndTail(input, MAX_STEP_CHARS)}`);
  return `assistant:\n${asData([textOf(message), ...calls].filter(Boolean).join("\n"))}`;
}

/** `fullTexts` is the folder for a history that is too long to send. */
export function firstPrompt(briefs: string[], messages: readonly Message[], fullTexts: string): string {
  const known = messages.findLastIndex(({ role }) => role !== "user") + 1;
  const history = messages.slice(0, known).map(recordOf).join("\n\n");
  const earlier =
    history && `${asNote(prompt("outside/history"))}\n\n${cutWithPointer(history, MAX_HISTORY_CHARS, fullTexts)}`;
  const latest = messages.slice(known).map((one) => (one.role === "user" ? `${history && "user:\n"}${one.text}` : ""));
  return [...briefs, earlier, ...latest].filter(Boolean).join("\n\n");
}
