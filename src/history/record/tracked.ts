// What the user's own repositories track. The history keeps that even where it is large, or lies among caches.
import path from "node:path";
import { buffer } from "node:stream/consumers";
import type { Environment } from "../../config/home.ts";
import { Git } from "../../tools/git.ts";
import { fromRaw, parentOf, type RawPath } from "../file-state.ts";

/** The tracked files in `dir`, which may be part of a repository, and in the repositories with these `.git`s. */
export async function trackedFiles(env: Environment, dir: string, gitDirs: RawPath[]): Promise<Set<RawPath>> {
  const tracked = new Set<RawPath>();
  for (const root of new Set(["", ...gitDirs.map(parentOf)])) {
    const listing = new Git(env, path.join(dir, fromRaw(root))).stream(["ls-files", "-z"]);
    // Outside a repository, and in a damaged one, nothing is tracked.
    const bytes = await buffer(listing).catch(() => Buffer.alloc(0));
    for (const file of bytes.toString("latin1").split("\0")) if (file) tracked.add(root ? `${root}/${file}` : file);
  }
  return tracked;
}
