// A transcript as a person reads it. What Muster has told the model is left out, and the facts in it are kept as fields,
// so that a front can put them in the reader's language.
import * as z from "zod";
import { stripNotes, stripTags } from "../../agent/marking.ts";
import type { Entry } from "../../agent/transcript.ts";
import { fieldsIn } from "../../assets.ts";
import { callsOf, textOf } from "../../models/conversation.ts";
import type { InboxMessage } from "../store/inbox.ts";
import { spoken } from "./replies.ts";

const ending = z.enum(["success", "error", "timeout", "killed", "unknown"]);

export const shownLine = z.object({
  kind: z
    .enum(["message", "notice", "announce", "answer", "call", "result"])
    .describe("A notice is from Muster or another agent. An announce is the end of a sub-agent or a project"),
  text: z.string(),
  files: z.array(z.string()).optional().describe("What was attached to a message"),
  about: z.enum(["check", "agent", "other"]).optional().describe("Where a notice comes from"),
  child: z.object({ sessionKey: z.string(), label: z.string(), status: ending }).optional(),
  tool: z.string().optional(),
  callId: z.string().optional().describe("A result has that of its call"),
  isError: z.boolean().optional(),
});

export type ShownLine = z.output<typeof shownLine>;

const NOTE = /<muster-note>([\s\S]*?)<\/muster-note>/g;
const POSTSCRIPTS = ["dispatch/question", "dispatch/question-was-sent", "dispatch/report-was-sent"];
const FROM_AGENTS = ["send/message", "send/reply", "send/failed"];

/** Only Muster can write a note, so what is read from one can be trusted. */
const notesIn = (text: string): string[] => [...text.matchAll(NOTE)].map(([, note = ""]) => note);

function withoutPostscript(body: string): string {
  const last = body.lastIndexOf("\n\n");
  return POSTSCRIPTS.some((name) => fieldsIn(name, body.slice(last + 2))) ? body.slice(0, Math.max(last, 0)) : body;
}

function announceOf(note: string, body: string): ShownLine | undefined {
  const { key, label, status } = fieldsIn("session/announce", note) ?? {};
  if (!key || !label) return undefined;
  const child = { sessionKey: key, label: JSON.parse(label), status: ending.parse(status) };
  const cause = child.status === "success" ? body : withoutPartial(body);
  return { kind: "announce", child, text: child.status === "killed" ? "" : spoken(withoutPostscript(cause)) };
}

/** The child's own transcript has its last output. */
const withoutPartial = (body: string): string => fieldsIn("session/announce-partial", body)?.error ?? body;

function userLinesOf(raw: string, isCheck = false): ShownLine[] {
  const notes = notesIn(raw);
  const { text, isSystem } = stripTags(stripNotes(raw));
  if (!isSystem && !isCheck) {
    const attached = notes.map((note) => fieldsIn("situation/attached", note)?.files).find(Boolean);
    return [{ kind: "message", text, ...(attached && { files: JSON.parse(`[${attached}]`) }) }];
  }
  const [note = ""] = notes;
  const announce = announceOf(note, text);
  if (announce) return [announce];
  const about = isCheck ? "check" : FROM_AGENTS.some((name) => fieldsIn(name, note)) ? "agent" : "other";
  return text ? [{ kind: "notice", about, text }] : [];
}

export function shownLinesOf(entry: Entry): ShownLine[] {
  switch (entry.role) {
    case "user":
      return userLinesOf(entry.text, entry.isCheck);
    case "assistant": {
      const text = spoken(textOf(entry));
      const calls = callsOf(entry).map<ShownLine>((call) => ({
        kind: "call",
        callId: call.id,
        tool: call.name,
        text: call.input,
      }));
      return text ? [{ kind: "answer", text }, ...calls] : calls;
    }
    case "tool":
      if (entry.isFromPerson)
        return [{ kind: "message", text: fieldsIn("note/answer", entry.text)?.answer ?? entry.text }];
      return [{ kind: "result", callId: entry.callId, text: entry.text, isError: entry.isError }];
    default:
      return [];
  }
}

/** What a person has written among these messages. */
export const typedIn = (inbox: readonly InboxMessage[]): string[] =>
  inbox
    .flatMap((message) => (message.kind === "message" || message.kind === "steer" ? stripTags(message.text) : []))
    .flatMap(({ text, isSystem }) => (isSystem ? [] : text));
