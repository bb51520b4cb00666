// A transcript as a person reads it, with the answer that is being written.
import * as z from "zod";
import { unmarked } from "../../agent/marking.ts";
import type { Entry } from "../../agent/transcript.ts";
import type { Engine } from "../../engine.ts";
import { numeric } from "../../input/fields.ts";
import { callsOf, textOf } from "../../models/conversation.ts";
import { spoken } from "../../sessions/replies.ts";
import { readInbox } from "../../sessions/store/inbox.ts";
import { lastRunOf } from "../../sessions/store/runs.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { summarizeSession } from "../../sessions/summary.ts";
import { type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";
import { existingSession } from "./sessions.ts";

type Line = z.input<typeof schemas.line>;

function linesOf(entry: Entry): Line[] {
  switch (entry.role) {
    case "user": {
      const { text, isMusters } = unmarked(entry.text);
      return [{ kind: isMusters || entry.isCheck ? "notice" : "message", text }];
    }
    case "assistant": {
      const text = spoken(textOf(entry));
      const calls = callsOf(entry).map(
        ({ id, name, input }): Line => ({ kind: "call", callId: id, tool: name, text: input }),
      );
      return text ? [{ kind: "answer", text }, ...calls] : calls;
    }
    case "tool":
      return [{ kind: "result", callId: entry.callId, text: entry.text, isError: entry.isError }];
    default:
      return [];
  }
}

export function transcriptRoute(engine: Engine): Route {
  const { config, store, turns } = engine;
  /** Half an answer is not stored, so only the process that is getting it can show it. */
  const drafts = new Map<string, string>();
  turns.onText = (key, text) => void (text ? drafts.set(key, text) : drafts.delete(key));

  return route(
    {
      method: "get",
      path: "/v1/sessions/{key}/transcript",
      summary: "A transcript from a position on, with the answer that is being written",
      input: z.object({ from: numeric(z.int().min(0)).default(0).describe("The last answer's next") }),
      output: schemas.transcript,
    },
    async ({ param, input: { from } }) => {
      const session = await existingSession(engine, param("key"));
      return store.read(async (db) => {
        const stored = await readTranscript(db, session.id, from);
        const letters = await readInbox(db, session.key);
        const outcome = (await lastRunOf(db, session.key))?.outcome;
        return {
          id: session.id,
          state: (await summarizeSession(db, session)).state,
          lines: stored.flatMap(({ entry }) => linesOf(entry)),
          next: from + stored.length,
          unread: letters.flatMap((letter) =>
            letter.kind === "message" || letter.kind === "steer" ? [unmarked(letter.text).text] : [],
          ),
          draft: config.secrets.mask(spoken(drafts.get(session.key) ?? "")),
          error: outcome?.status === "error" ? outcome.error : undefined,
        };
      });
    },
  );
}
