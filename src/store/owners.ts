/** Which processes live, by the names that they write into the store. */
export interface Owners {
  readonly self: string;
  /** To call before `self` is written anywhere. */
  enter(): void;
  leave(): void;
  isAlive(owner: string | null): Promise<boolean>;
  forget(deadOwner: string): void;
}

/** Those of the owners that live. */
export async function livingAmong(owners: Owners, names: (string | null)[]): Promise<Set<string | null>> {
  const living = new Set<string | null>();
  for (const name of new Set(names)) if (await owners.isAlive(name)) living.add(name);
  return living;
}
