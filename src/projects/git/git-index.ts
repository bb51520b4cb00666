// Reads git's listings of an index and of a commit.
import type { Git } from "../../tools/git.ts";

export const GITLINK_MODE = "160000";

/** The commit that each submodule's folder points to. */
export type Gitlinks = Map<string, string>;

interface Entry {
  file: string;
  mode: string;
  id: string;
}

export interface IndexEntry extends Entry {
  /** With either flag, git does not look at the file. */
  skipsWorktree: boolean;
  isAssumedUnchanged: boolean;
}

function fieldsOf(line: string): [file: string, ...fields: string[]] {
  const tab = line.indexOf("\t");
  return [line.slice(tab + 1), ...line.slice(0, tab).split(" ")];
}

export async function readIndex(git: Git): Promise<IndexEntry[]> {
  const lines = await git.list("ls-files", "-z", "--stage", "-v");
  return lines.map(fieldsOf).map(([file, tag = "", mode = "", id = ""]) => {
    return { file, mode, id, skipsWorktree: tag.toUpperCase() === "S", isAssumedUnchanged: tag !== tag.toUpperCase() };
  });
}

export const gitlinksIn = (entries: Entry[]): Gitlinks =>
  new Map(entries.filter(({ mode }) => mode === GITLINK_MODE).map(({ file, id }) => [file, id]));

export async function gitlinksOf(git: Git, commit: string): Promise<Gitlinks> {
  const lines = await git.list("ls-tree", "-z", "-r", "-d", commit);
  return gitlinksIn(lines.map(fieldsOf).map(([file, mode = "", , id = ""]) => ({ file, mode, id })));
}
