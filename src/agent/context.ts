// Replaces old tool results in a context with pointers to files. A provider caches a prompt's prefix, and each change to
// an old message is billed as all new from there on. So results go in large and rare steps, and nothing else changes.
import { prompt } from "../assets.ts";
import type { ToolMessage } from "../models/conversation.ts";
import { saveFullText } from "../tools/long-text.ts";
import type { Entry } from "./transcript.ts";

/** When the results that are whole come to more than the first, the oldest go until the second is left. */
const [PRUNE_ABOVE_BYTES, KEEP_BYTES] = [260_000, 80_000];
/** A pointer would save little on less. */
const MIN_PRUNED_CHARS = 1000;

const isPrunable = (entry: Entry): entry is ToolMessage =>
  entry.role === "tool" && entry.text.length >= MIN_PRUNED_CHARS;

/** The position before which results are pruned. It follows from the entries alone, and never moves back as they grow. */
function prunedBefore(entries: readonly Entry[]): number {
  const whole: { at: number; bytes: number }[] = [];
  let [boundary, wholeBytes, lastAnswerAt] = [0, 0, 0];
  for (const [at, entry] of entries.entries()) {
    if (entry.role === "assistant") lastAnswerAt = at;
    if (!isPrunable(entry)) continue;
    const bytes = Buffer.byteLength(entry.text);
    whole.push({ at, bytes });
    wholeBytes += bytes;
    if (wholeBytes <= PRUNE_ABOVE_BYTES) continue;
    // The model has yet to see the results of its last answer.
    for (let oldest = whole[0]; oldest && oldest.at < lastAnswerAt && wholeBytes > KEEP_BYTES; oldest = whole[0]) {
      whole.shift();
      wholeBytes -= oldest.bytes;
      boundary = oldest.at + 1;
    }
  }
  return boundary;
}

/** `fullTexts` is the folder that the pointers lead into. */
export function withOldResultsPruned(entries: readonly Entry[], fullTexts: string): Entry[] {
  const boundary = prunedBefore(entries);
  return entries.map((entry, at) => {
    if (at >= boundary || !isPrunable(entry)) return entry;
    const pointer = { length: entry.text.length, file: saveFullText(entry.text, fullTexts) };
    return { ...entry, text: prompt("result-pruned", pointer) };
  });
}
