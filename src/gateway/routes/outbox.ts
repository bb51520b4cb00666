import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { listDeliveries, removeDelivery } from "../../outbox/outbox.ts";
import { pageOf } from "../../paging.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export function outboxRoutes({ store }: Engine): Route[] {
  return [
    route(
      {
        method: "get",
        path: "/v1/outbox",
        summary: "The messages that have not reached their channel",
        input: PAGE,
        output: z.array(schemas.delivery),
      },
      async ({ input }) =>
        pageOf(await listDeliveries(store.db), input).map(
          ({ id, address, payload, state, tries, error, createdAt }) => ({
            ...{ id, channel: address.channel, accountId: address.accountId, to: address.to, state, tries, error },
            text: "text" in payload ? payload.text : payload.threadName,
            createdAt: new Date(createdAt).toISOString(),
          }),
        ),
    ),

    route(
      { method: "delete", path: "/v1/outbox/{id}", summary: "Give up on a message", input: NOTHING, output: NOTHING },
      ({ param, commit }) => commit((tx) => removeDelivery(tx, param("id")).then(() => ({}))),
    ),
  ];
}
