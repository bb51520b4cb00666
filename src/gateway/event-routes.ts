import * as z from "zod";
import { findProject } from "../dispatch/control.ts";
import { eventPage } from "../dispatch/event-page.ts";
import { numeric } from "../input/fields.ts";
import type { Muster } from "../muster.ts";
import { lastEventId } from "../store/events.ts";
import { eventStream } from "./events.ts";
import { type Route, route } from "./route.ts";
import * as shapes from "./shapes.ts";

const afterId = z.object({
  after: numeric(z.int().min(0)).optional().describe("The id of the last event that was seen"),
});

export function eventRoutes(muster: Muster): Route[] {
  const { store } = muster;
  return [
    route(
      {
        method: "get",
        path: "/v1/events",
        summary: "Server-Sent Events, from Last-Event-ID, else from after, else from now",
        input: afterId,
        output: shapes.event,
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
        output: z.array(shapes.event),
      },
      async ({ param, input }) => eventPage(store.db, input.after ?? 0, (await findProject(muster, param("name"))).id),
    ),
  ];
}
