import type { JobQueues } from "../cluster/jobs.ts";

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
