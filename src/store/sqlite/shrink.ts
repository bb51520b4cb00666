// Gives the free pages of a SQLite store back to the disk. That is one transaction, which writes the whole file again.
import path from "node:path";
import { sql } from "kysely";
import { freeBytesIn, lacksRoom } from "../faults.ts";
import { isInUse } from "../owners.ts";
import type { Store } from "../store.ts";
import { journalOf, sizeOf } from "./integrity-check.ts";

export interface Shrinkage {
  bytesBefore: number;
  bytesAfter: number;
  notShrunk: "in-use" | "no-room" | undefined;
}

export const bytesOf = ({ location }: Store): number => sizeOf(location) + sizeOf(journalOf(location));

/** Returns what prevented it, if there were free pages. */
export async function shrink(store: Store): Promise<Shrinkage["notShrunk"]> {
  const { rows } = await sql<{ free: number; usedBytes: number }>`
    select freelist_count as free, (page_count - freelist_count) * page_size as usedBytes
    from pragma_freelist_count, pragma_page_count, pragma_page_size`.execute(store.db);
  const [{ free, usedBytes } = { free: 0, usedBytes: 0 }] = rows;
  if (free === 0) return undefined;
  if (await isInUse(store.db, store.owners)) return "in-use";
  try {
    await sql`pragma wal_checkpoint(truncate)`.execute(store.db);
    // Once for a temporary copy, and once for the journal.
    if (freeBytesIn(path.dirname(store.location)) < 2 * usedBytes) return "no-room";
    await sql`vacuum`.execute(store.db);
    await sql`pragma wal_checkpoint(truncate)`.execute(store.db);
    return undefined;
  } catch (error) {
    if (lacksRoom(error)) return "no-room";
    throw error;
  }
}
