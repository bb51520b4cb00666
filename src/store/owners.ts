import type { JobQueues } from "../cluster/jobs.ts";
import type { Db } from "./store.ts";

/** Which processes live, by the names that they write into the store. */
export interface Owners {
  readonly self: string;
  /** Has to be called before `self` is written anywhere. */
  enter(): void;
  leave(): void;
  isAlive(owner: string | null): Promise<boolean>;
  forget(deadOwner: string): void;
  /** Only a cluster has workers. */
  workers?: JobQueues["workers"];
}

/** Those of the owners that live. */
export async function livingAmong(owners: Owners, names: (string | null)[]): Promise<Set<string | null>> {
  const living = new Set<string | null>();
  for (const name of new Set(names)) if (await owners.isAlive(name)) living.add(name);
  return living;
}

/** Whether a live process owns a scope of this store, or serves it as a gateway or a dashboard. */
export async function isInUse(db: Db, owners: Owners): Promise<boolean> {
  const rows = await db
    .selectFrom("scopes")
    .select("owner")
    .union(db.selectFrom("gateways").select("owner"))
    .union(db.selectFrom("dashboards").select("owner"))
    .execute();
  const names = rows.map(({ owner }) => owner);
  return (await livingAmong(owners, names)).size > 0;
}
