// Where the home's gateway and the runs with `--ui` listen, for as long as their processes live.
import type { Owners } from "./owners.ts";
import type { Db, Tx } from "./store.ts";

declare module "./store.ts" {
  interface Tables {
    gateways: { owner: string; url: string };
    dashboards: { owner: string; url: string };
  }
}

async function liveUrl(db: Db, owners: Owners, table: "gateways" | "dashboards"): Promise<string | undefined> {
  return (await db.selectFrom(table).selectAll().execute()).find(({ owner }) => owners.isAlive(owner))?.url;
}

export const gatewayUrl = (db: Db, owners: Owners): Promise<string | undefined> => liveUrl(db, owners, "gateways");

/** Gives the URL of another that is running, and then changes nothing. */
export async function enrolGateway({ db }: Tx, owners: Owners, url: string): Promise<string | undefined> {
  const other = await gatewayUrl(db, owners);
  if (other) return other;
  owners.enter();
  for (const { owner } of await db.deleteFrom("gateways").returning("owner").execute()) owners.forget(owner);
  await db.insertInto("gateways").values({ owner: owners.self, url }).execute();
  return undefined;
}

/** The gateway's if there is one. Any dashboard shows the whole home. */
export async function dashboardUrl(db: Db, owners: Owners): Promise<string | undefined> {
  return (await gatewayUrl(db, owners)) ?? liveUrl(db, owners, "dashboards");
}

export async function enrolDashboard({ db }: Tx, owners: Owners, url: string): Promise<void> {
  owners.enter();
  for (const { owner } of await db.selectFrom("dashboards").select("owner").execute())
    if (!owners.isAlive(owner)) await db.deleteFrom("dashboards").where("owner", "=", owner).execute();
  await db.insertInto("dashboards").values({ owner: owners.self, url }).execute();
}
