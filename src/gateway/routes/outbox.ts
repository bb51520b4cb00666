import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { listDeliveries, removeDelivery } from "../../outbox/outbox.ts";
import { NOTHING, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export function outboxRoutes({ store }: Engine): Route[] {
  return [
    route(
      {
        method: "get",
        path: "/v1/outbox",
        summary: "The messages that have not reached their channel",
        input: NOTHING,
        output: z.array(schemas.delivery),
      },
      async () =>
        (await listDeliveries(store.db)).map(({ id, place, parcel, state, tries, error, createdAt }) => ({
          ...{ id, channel: place.channel, accountId: place.accountId, to: place.to, state, tries, error },
          text: "text" in parcel ? parcel.text : parcel.threadName,
          createdAt: new Date(createdAt).toISOString(),
        })),
    ),

    route(
      { method: "delete", path: "/v1/outbox/{id}", summary: "Give up on a message", input: NOTHING, output: NOTHING },
      ({ param, commit }) => commit((tx) => removeDelivery(tx, param("id")).then(() => ({}))),
    ),
  ];
}
