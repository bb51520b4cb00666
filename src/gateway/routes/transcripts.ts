// A transcript as a person reads it, with the answer that is being written.
import * as z from "zod";
import { stripTags } from "../../agent/marking.ts";
import type { Entry } from "../../agent/transcript.ts";
import type { Engine } from "../../engine.ts";
import { numeric } from "../../input/fields.ts";
import { callsOf, textOf } from "../../models/conversation.ts";
import { spoken } from "../../sessions/replies.ts";
import { type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

type Line = z.input<typeof schemas.line>;

function linesOf(entry: Entry): Line[] {
  switch (entry.role) {
    case "user": {
      const { text, isSystem } = stripTags(entry.text);
      return [{ kind: isSystem || entry.isCheck ? "notice" : "message", text }];
    }
    case "assistant": {
      const text = spoken(textOf(entry));
      const calls = callsOf(entry).map<Line>((call) => ({
        kind: "call",
        callId: call.id,
        tool: call.name,
        text: call.input,
      }));
      return text ? [{ kind: "answer", text }, ...calls] : calls;
    }
    case "tool":
      return [{ kind: "result", callId: entry.callId, text: entry.text, isError: entry.isError }];
    default:
      return [];
  }
}

export function transcriptRoute(engine: Engine): Route {
  const { sessionViews: views } = engine;
  const summary = "A transcript from a position on, with the answer that is being written";
  return route("get", "/v1/sessions/{key}/transcript", summary)
    .accepts(z.object({ from: numeric(z.int().min(0)).default(0).describe("The last answer's next") }))
    .returns(schemas.transcript)
    .handle(async ({ param, input: { from } }) => {
      const session = await views.find(param("key"));
      const { entries, inbox, state, outcome } = await views.transcript(session, from);
      const typed = inbox.filter((message) => message.kind === "message" || message.kind === "steer");
      return {
        id: session.id,
        state,
        lines: entries.flatMap(({ entry }) => linesOf(entry)),
        next: from + entries.length,
        unread: typed.map(({ text }) => stripTags(text).text),
        draft: engine.config.secrets.mask(spoken(views.draftOf(session.key))),
        error: outcome?.status === "error" ? outcome.error : undefined,
      };
    });
}
