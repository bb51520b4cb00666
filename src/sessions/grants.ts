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
