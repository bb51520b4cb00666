// What a person means by a message, given what it replies to and what they owe.
import path from "node:path";
import type { Subject } from "../../outbox/outbox.ts";
import { isSlashCommand } from "../../sessions/commands/slash.ts";
import type { Materials } from "./materials.ts";

export type Intent =
  | { type: "help" | "withdraw-rejection" }
  /** There is nothing in it but what could not be taken. */
  | { type: "nothing" }
  /** Files in reply to a report, with no word on what to do with them. */
  | { type: "bare-files" }
  | { type: "talk" | "command"; text: string }
  /** These go straight to a planner or a task. */
  | { type: "order"; text: string }
  | { type: "rejection"; text: string; eventId: number }
  | { type: "reply"; text: string; subject: Subject };

const ORDER = /^[/／](dispatch|follow[-_]?up|answer|reject)\s/i;
const FOLLOW_UP = /^[/／]follow[-_]?up\s+/i;
/** A planner has to plan something, so these must not start a round. */
const ONLY_THANKS =
  /^(thanks?|thx|you|ok|okay|good|great|nice|perfect|gotit|job|谢谢|多谢|感谢|你|您|好|的|收到|辛苦|了|啦|不错|很|太|棒)*$/;

/** `rejected` is the checkpoint that the sender has pressed Reject on, and owes a note for. */
export function intentOf(typed: string, materials: Materials, rejected: number | undefined): Intent {
  const { files, quoted, subject, problems } = materials;
  const word = typed.normalize("NFKC").toLowerCase();
  const isToReport = subject && !subject.questionId;
  if (rejected && word === "/cancel") return { type: "withdraw-rejection" };
  // Telegram sends the first when a chat is opened.
  if (word === "/start" || word === "/help") return { type: "help" };
  // The reply has already said which project is meant.
  if (isToReport && FOLLOW_UP.test(typed)) return { type: "reply", text: typed.replace(FOLLOW_UP, ""), subject };
  if (isSlashCommand(typed)) return { type: ORDER.test(typed) ? "order" : "command", text: typed };

  const text = typed || files.map((file) => path.basename(file)).join(", ");
  if (text === "" && problems.length > 0) return { type: "nothing" };
  if (text === "") return quoted ? { type: "talk", text } : { type: "help" };
  if (rejected && !subject?.questionId) return { type: "rejection", text, eventId: rejected };
  if (isToReport && typed === "") return { type: "bare-files" };
  if (isToReport && files.length === 0 && ONLY_THANKS.test(word.replace(/[^\p{L}\p{N}]/gu, "")))
    return { type: "talk", text };
  return subject ? { type: "reply", text, subject } : { type: "talk", text };
}
