// A transcript only grows. What a model is sent is derived from it.
import { type Answer, callsOf, type Message, type ToolCall, type ToolMessage } from "../models/conversation.ts";
import type { Usage } from "../models/usage.ts";
import type { Tx } from "../store/store.ts";
import type { FileVersion, Outcome, Until } from "../tools/tool.ts";
import { asData, asNote } from "./marking.ts";

export interface Compaction {
  role: "compaction";
  /** These two stand for all entries before `keepFrom`. */
  task: string;
  summary: string;
  keepFrom: number;
  /** What must not be left to a summary, such as the children that are still at work. */
  reminder?: string | undefined;
  /** The call that wrote the summary, if one did. */
  model?: string;
  usage?: Usage;
}

/** A call that an outside agent made to a tool of its own, or its result. It is a record, and no step of the loop. */
type Outside = { isOutside?: true };

export type OnceOnly = "diff" | "verdict" | "weakened";

interface ToolEntry extends ToolMessage, Outside {
  ends?: Outcome | undefined;
  yields?: Until | undefined;
  saw?: FileVersion | undefined;
  /** A person's answer to a question. It is their word and not data, and is never pruned or summarised. */
  isFromPerson?: true;
}

export type Entry =
  /** `isCheck`: it hands an answer back that did not pass its checks. `subject` marks what an attempt is told only once. `files` become readable. */
  | {
      role: "user";
      text: string;
      isCheck?: true;
      isLoopWarning?: true;
      /** Words cannot settle it, so the answer to it is forced to be a tool call. */
      needsCall?: true | undefined;
      subject?: OnceOnly;
      files?: string[] | undefined;
      /** The files whose whole text it holds. */
      shown?: FileVersion[];
    }
  /** `situation` is the note that the model was given just before, if that was new. Stored here, it costs no write of its own. */
  | (Answer & Outside & { situation?: string | undefined })
  /** A tool with side effects is about to run. With no result after it, its outcome is unknown. */
  | { role: "started"; callId: string }
  | ToolEntry
  | Compaction;

/** A session's transcript, held by the run that may add to it. */
export interface Journal {
  readonly entries: readonly Entry[];
  /** Where this run's entries begin. */
  readonly runStart: number;
  /** Stores the entry. An answer with no calls waits for the next write, or for `flush`. */
  append(entry: Entry): Promise<void>;
  flush(): Promise<void>;
  /** Stores the entries that `work` returns, in one transaction with all else that it does. */
  commit(work: (tx: Tx, runId: string) => Promise<Entry[]>): Promise<void>;
  /** Tells people what the run is busy with besides its tools. Like a write, it is refused if the run was stopped. */
  show(name: string, subject: string): Promise<void>;
  /** Adds the steers that have arrived during this turn. */
  receiveSteers(): Promise<void>;
}

export const lastCompaction = (entries: readonly Entry[]) => entries.findLast((entry) => entry.role === "compaction");

/** Returns the situation, unless it is the last one in the context. */
export function situationIfNew(situation: string, entries: readonly Entry[]): string | undefined {
  const told = entries
    .slice(lastCompaction(entries)?.keepFrom)
    .map((entry) => entry.role === "assistant" && entry.situation);
  return told.findLast(Boolean) === situation ? undefined : situation;
}

/** The answers that a person has given among these entries, each after its question. */
export function answeredQuestionsIn(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry, at) => {
    if (entry.role !== "tool" || !entry.isFromPerson) return [];
    const { openCall } = lastExchange(entries.slice(0, at));
    return [asData(openCall?.input ?? ""), asNote(entry.text)];
  });
}

export const situationMessages = (situation: string | undefined): Message[] =>
  situation ? [{ role: "user", text: situation }] : [];

export function messagesOf(entries: readonly Entry[]): Message[] {
  return entries.flatMap((entry): Message[] => {
    if (entry.role === "tool") return [{ ...entry, text: (entry.isFromPerson ? asNote : asData)(entry.text) }];
    if (entry.role === "assistant") return [...situationMessages(entry.situation), entry];
    return entry.role === "user" ? [entry] : [];
  });
}

/** The last answer, what has been stored since, and the first of its calls that has no result yet. */
export function lastExchange(entries: readonly Entry[]): {
  answer?: Answer;
  since: Entry[];
  openCall?: ToolCall | undefined;
} {
  const position = entries.findLastIndex(({ role }) => role === "assistant");
  const [answer, since] = [entries[position], entries.slice(position + 1)];
  if (answer?.role !== "assistant") return { since };
  const hasResult = (call: ToolCall) => since.some((entry) => entry.role === "tool" && entry.callId === call.id);
  return { answer, since, openCall: callsOf(answer).find((call) => !hasResult(call)) };
}
