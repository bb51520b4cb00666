import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { numeric } from "../../input/fields.ts";
import { eventPage } from "../../store/event-log.ts";
import { lastEventId } from "../../store/events.ts";
import { eventStream } from "../event-stream.ts";
import { type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

const afterId = z.object({
  after: numeric(z.int().min(0)).optional().describe("The id of the last event that was seen"),
});

export function eventRoutes(engine: Engine): Route[] {
  const { store } = engine;
  return [
    route(
      {
        method: "get",
        path: "/v1/events",
        summary: "Server-Sent Events, from Last-Event-ID, else from after, else from now",
        input: afterId,
        output: schemas.event,
        mediaType: "text/event-stream",
      },
      async ({ input }) => eventStream(store, input.after ?? (await lastEventId(store.db))),
    ),
    route(
      {
        method: "get",
        path: "/v1/projects/{name}/events",
        summary: "A project's next 100 events",
        input: afterId,
        output: z.array(schemas.event),
      },
      async ({ param, input }) =>
        eventPage(store.db, input.after ?? 0, (await engine.projectViews.find(param("name"))).id),
    ),
  ];
}
