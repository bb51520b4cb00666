// What a person has allowed beyond the defaults. Work that a conversation starts gets the same, and no more.

export interface Grants {
  /** Hosts that sandboxed commands may reach. */
  allowNet?: string[] | undefined;
  /** Paths in the user's home that agents may read. */
  allowRead?: string[] | undefined;
  /** Agents may change the repositories in the directory. */
  allowGit?: boolean | undefined;
  /** Agents may change the files that are too large for the history. */
  allowLarge?: boolean | undefined;
}

export const GRANT_FLAGS = {
  allowNet: "--allow-net",
  allowRead: "--allow-read",
  allowGit: "--allow-git",
  allowLarge: "--allow-large",
} satisfies Record<keyof Grants, string>;

export const grantsIn = (settings: Grants): Grants =>
  Object.fromEntries(Object.entries(settings).filter(([key, value]) => key in GRANT_FLAGS && value !== undefined));

/** Each list keeps its first entries only, since an agent can ask for any number of paths and hosts. */
export function mergeGrants(a: Grants, b: Grants, maxListed = Number.POSITIVE_INFINITY): Grants {
  const union = (key: "allowNet" | "allowRead") =>
    [...new Set([a[key] ?? [], b[key] ?? []].flat())].slice(0, maxListed);
  const [allowGit, allowLarge] = [a.allowGit || b.allowGit, a.allowLarge || b.allowLarge];
  return { allowNet: union("allowNet"), allowRead: union("allowRead"), allowGit, allowLarge };
}

/** As a command's arguments. With `=`, no value can pass for a flag. */
export const grantArguments = (grants: Grants): string[] =>
  Object.entries(GRANT_FLAGS).flatMap(([key, flag]) => {
    const value = grants[key as keyof Grants];
    return Array.isArray(value) ? value.map((one) => `${flag}=${one}`) : value ? [flag] : [];
  });
