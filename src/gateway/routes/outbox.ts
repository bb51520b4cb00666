import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { type Delivery, listDeliveries, payloadText, removeDelivery } from "../../outbox/outbox.ts";
import { pageOf } from "../../paging.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

function deliveryView({ id, address: { channel, accountId, to }, payload, state, tries, error, createdAt }: Delivery) {
  const text = payloadText(payload);
  return { id, channel, accountId, to, state, tries, error, text, createdAt: new Date(createdAt).toISOString() };
}

export function outboxRoutes({ store }: Engine): Route[] {
  return [
    route("get", "/v1/outbox", "The messages that have not reached their channel")
      .accepts(PAGE)
      .returns(z.array(schemas.delivery))
      .handle(async ({ input }) => pageOf(await listDeliveries(store.db), input).map(deliveryView)),

    route("delete", "/v1/outbox/{id}", "Give up on a message")
      .returns(NOTHING)
      .handle(({ param, commit }) => commit((tx) => removeDelivery(tx, param("id")).then(() => ({})))),
  ];
}
