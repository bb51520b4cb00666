// Opens a store's file without changing it. SQLite takes a file that is cut to nothing for a new one and deletes the
// journal beside it, and a connection that may write folds the journal into a damaged file when it closes.
import fs from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { causeOf, UserError } from "../../i18n/messages.ts";
import { faultOf, isDamage } from "../faults.ts";
import { BUSY_TIMEOUT_MS } from "./driver.ts";

const SMALLEST_PAGE_BYTES = 512;

export const sizeOf = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;

export const journalOf = (file: string): string => `${file}-wal`;

/** By sizes alone: to read the file other than through SQLite would drop this process's locks on it. */
function refuseRemnant(file: string): void {
  // The journal first, since a new store has its first page before it has a journal.
  const [hasJournal, size] = [sizeOf(journalOf(file)) > 0, sizeOf(file)];
  if (hasJournal && size === 0) throw new UserError((t) => t.store.damaged(file, t.store.onlyJournal));
  // A full disk can leave half a page, which is whole in the journal.
  if (hasJournal ? size < SMALLEST_PAGE_BYTES : size % SMALLEST_PAGE_BYTES !== 0)
    throw new UserError((t) => t.store.damaged(file, t.store.cutShort));
}

/** A connection that cannot write, or none if there is no store yet. Refuses damage that shows at the start of the file. */
export function openToRead(file: string): DatabaseSyncInstance | undefined {
  refuseRemnant(file);
  if (sizeOf(file) === 0) return undefined;
  const database = new DatabaseSync(file, { readOnly: true, timeout: BUSY_TIMEOUT_MS });
  try {
    database.exec("select 1 from sqlite_master");
  } catch (error) {
    // Anything else may be mended by a connection that can write, or is met again.
    if (!isDamage(error)) return database;
    database.close();
    throw error;
  }
  return database;
}

/** For an error that came before anything was changed. */
export function refusalFor(error: unknown, file: string): UserError {
  if (error instanceof UserError) return error;
  return new UserError(faultOf(error, file)?.text ?? ((t) => t.store.unusable(file, causeOf(error))));
}
