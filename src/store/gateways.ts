// Where the home's gateway listens, for as long as its process lives.
import type { Owners } from "./owners.ts";
import type { Db, Tx } from "./store.ts";

declare module "./store.ts" {
  interface Tables {
    gateways: { owner: string; url: string };
  }
}

export async function gatewayUrl(db: Db, owners: Owners): Promise<string | undefined> {
  return (await db.selectFrom("gateways").selectAll().execute()).find(({ owner }) => owners.isAlive(owner))?.url;
}

/** Gives the URL of another that is running, and then changes nothing. */
export async function enrolGateway({ db }: Tx, owners: Owners, url: string): Promise<string | undefined> {
  const other = await gatewayUrl(db, owners);
  if (other) return other;
  owners.enter();
  for (const { owner } of await db.deleteFrom("gateways").returning("owner").execute()) owners.forget(owner);
  await db.insertInto("gateways").values({ owner: owners.self, url }).execute();
  return undefined;
}
