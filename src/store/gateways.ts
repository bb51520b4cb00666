// Where the home's gateway and the runs with `--ui` listen, for as long as their processes live.
import type { Owners } from "./owners.ts";
import type { Db, Tx } from "./store.ts";

declare module "./store.ts" {
  interface Tables {
    gateways: { owner: string; url: string };
    dashboards: { owner: string; url: string };
  }
}

type Table = "gateways" | "dashboards";

async function liveUrl(db: Db, owners: Owners, table: Table): Promise<string | undefined> {
  for (const { owner, url } of await db.selectFrom(table).selectAll().execute())
    if (await owners.isAlive(owner)) return url;
  return undefined;
}

export async function enrol({ db }: Tx, owners: Owners, table: Table, url: string): Promise<void> {
  owners.enter();
  for (const { owner } of await db.selectFrom(table).select("owner").execute()) {
    if (await owners.isAlive(owner)) continue;
    await db.deleteFrom(table).where("owner", "=", owner).execute();
    owners.forget(owner);
  }
  await db.insertInto(table).values({ owner: owners.self, url }).execute();
}

export const gatewayUrl = (db: Db, owners: Owners): Promise<string | undefined> => liveUrl(db, owners, "gateways");

/** The gateway's if there is one. Any dashboard shows the whole home. */
export async function dashboardUrl(db: Db, owners: Owners): Promise<string | undefined> {
  return (await gatewayUrl(db, owners)) ?? liveUrl(db, owners, "dashboards");
}
