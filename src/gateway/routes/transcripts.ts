// A transcript as a person reads it, with the answer that is being written.
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { numeric } from "../../input/fields.ts";
import { spoken } from "../../sessions/views/replies.ts";
import { shownLinesOf, typedIn } from "../../sessions/views/shown-lines.ts";
import { type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export function transcriptRoute(engine: Engine): Route {
  const { sessionViews: views } = engine;
  const summary = "A transcript from a position on, with the answer that is being written";
  return route("get", "/v1/sessions/{key}/transcript", summary)
    .accepts(z.object({ from: numeric(z.int().min(0)).default(0).describe("The last answer's next") }))
    .returns(schemas.transcript)
    .handle(async ({ param, input: { from }, t }) => {
      const session = await views.find(param("key"));
      const { entries, inbox, state, outcome } = await views.transcript(session, from);
      // A task and a planner begin with a prompt, which is only for the model.
      const shown = from === 0 && session.settings.isClosed ? entries.slice(1) : entries;
      const blockage = state === "blocked" || state === "capped" ? await views.blockageOf(session, t) : undefined;
      // After /new, the last run is of another transcript.
      const last = from + entries.length > 0 ? outcome : undefined;
      return {
        id: session.id,
        state,
        lines: shown.flatMap(({ entry }) => shownLinesOf(entry)),
        next: from + entries.length,
        unread: typedIn(inbox),
        unsent: session.settings.unsent ?? [],
        draft: engine.config.secrets.mask(spoken(views.draftOf(session.key))),
        error: last?.status === "error" || last?.status === "timeout" ? last.error : blockage,
        isStopped: last?.status === "killed",
      };
    });
}
