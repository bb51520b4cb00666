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
  const { store, projectViews: views } = engine;
  return [
    route("get", "/v1/events", "Server-Sent Events, from Last-Event-ID, else from after, else from now")
      .accepts(afterId)
      .returns(schemas.event, { mediaType: "text/event-stream" })
      .handle(async ({ input }) => eventStream(store, input.after ?? (await lastEventId(store.db)))),
    route("get", "/v1/projects/{name}/events", "A project's next 100 events")
      .accepts(afterId)
      .returns(z.array(schemas.event))
      .handle(async ({ param, input }) => eventPage(store.db, input.after ?? 0, (await views.find(param("name"))).id)),
  ];
}
