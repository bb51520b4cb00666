// Where the home's gateway and the runs with `--ui` listen, for as long as their processes live.

import { UserError } from "../i18n/messages.ts";
import type { Owners } from "./owners.ts";
import type { Db, Store } from "./store.ts";

type Table = "gateways" | "dashboards";

async function liveUrl(db: Db, owners: Owners, table: Table): Promise<string | undefined> {
  for (const { owner, url } of await db.selectFrom(table).selectAll().execute())
    if (await owners.isAlive(owner)) return url;
  return undefined;
}

/** Records where this process listens. A home on one machine has one gateway, and a cluster may have several. */
export function registerServer(store: Store, table: Table, url: string): Promise<void> {
  const { owners } = store;
  return store.transact(async ({ db }) => {
    if (table === "gateways") await refuseSecondGateway(store, db);
    owners.enter();
    for (const { owner } of await db.selectFrom(table).select("owner").execute()) {
      if (await owners.isAlive(owner)) continue;
      await db.deleteFrom(table).where("owner", "=", owner).execute();
      owners.forget(owner);
    }
    await db.insertInto(table).values({ owner: owners.self, url }).execute();
  });
}

export async function refuseSecondGateway(store: Store, db = store.db): Promise<void> {
  const other = !store.isShared && (await gatewayUrl(store, db));
  if (other) throw new UserError((t) => t.gateway.isRunning(other));
}

export const gatewayUrl = (store: Store, db = store.db): Promise<string | undefined> =>
  liveUrl(db, store.owners, "gateways");

/** Prefers the gateway's. Any dashboard shows the whole home. */
export async function dashboardUrl(store: Store): Promise<string | undefined> {
  return (await gatewayUrl(store)) ?? liveUrl(store.db, store.owners, "dashboards");
}
