// Frees the history that no round needs any more.
import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { archiveFolderOf, lockKeyOf } from "./directory.ts";
import { Archive } from "./record/archive.ts";

/** A project's rounds go only with the project. A conversation never ends, so its rounds go by their age. */
export async function oldChatRoundIds(db: Db, before: number): Promise<string[]> {
  const rounds = await db
    .selectFrom("rounds")
    .innerJoin("scopes", "scopes.id", "rounds.scope_id")
    .select("rounds.id")
    .where("scope_id", "not in", db.selectFrom("projects").select("id"))
    .where("touched_at", "<=", before)
    .where((row) =>
      row.or([row("state", "in", ["done", "undone"]), row("state", "=", "open").and("owner", "is", null)]),
    )
    .execute();
  return rounds.map(({ id }) => id);
}

export async function removeRounds({ db }: Tx, ids: string[]): Promise<void> {
  if (ids.length > 0) await db.deleteFrom("rounds").where("id", "in", ids).execute();
}

export async function pruneArchives({ home, commandEnv }: Config, store: Store, signal: AbortSignal): Promise<void> {
  const names = fs.existsSync(home.history) ? fs.readdirSync(home.history) : [];
  for (const name of new Set(names.map((one) => path.parse(one).name))) {
    const folder = path.join(home.history, name);
    const unlock = await store.lock(lockKeyOf(folder), signal);
    try {
      const rounds = await store.db.selectFrom("rounds").select(["id", "dir"]).execute();
      const kept = rounds.filter(({ dir }) => archiveFolderOf(home, dir) === folder);
      await new Archive(folder, commandEnv).keepOnly(new Set(kept.map(({ id }) => id)));
    } finally {
      unlock();
    }
  }
}
