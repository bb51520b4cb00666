// What can go wrong under the store, in words for a person. A fault is no `UserError`, which would fail a run and use up its
// attempt: it stops the process, and the work stays as a crash would leave it.
import fs from "node:fs";
import path from "node:path";
import { causeOf, codeOf, type Language, type LocalizedText, messagesIn, UserError } from "../i18n/messages.ts";
import { Paused } from "../shutdown.ts";

/** With less than this free, a disk counts as full. */
const RESERVE_BYTES = 2 ** 20;

export class StoreFault extends Error {
  /** The message is in the home's language, for the fronts that show it as it is. */
  constructor(
    readonly kind: "full" | "failing" | "damaged",
    readonly text: LocalizedText,
    language?: Language,
  ) {
    super(text(messagesIn(language)));
  }
}

// By their wording, since the driver gives SQLite's own code with only some of its errors.
const isSqliteError = (error: unknown, wording: RegExp) =>
  codeOf(error) === "ERR_SQLITE_ERROR" && wording.test(causeOf(error));

export const isDamage = (error: unknown): boolean =>
  isSqliteError(error, /is malformed|malformed database schema|not a database|unsupported file format/);

/** Whether a write failed for want of room, or may have. */
export const lacksRoom = (error: unknown): boolean =>
  error instanceof StoreFault ? error.kind !== "damaged" : /^(ENOSPC|EDQUOT|EFBIG)$/.test(String(codeOf(error)));

/** Whether the fault is the store's or its disk's, and so no run's. The codes are PostgreSQL's for resources and damage. */
export const isStoreFault = (error: unknown): boolean =>
  error instanceof StoreFault || lacksRoom(error) || /^(ERR_SQLITE_ERROR|(53|58|XX)\w{3})$/.test(String(codeOf(error)));

/** For a `catch` around one piece of work among many. Only a stop, or a fault of the store, is thrown again. */
export function contained(error: unknown): UserError {
  if (error instanceof Paused || isStoreFault(error)) throw error;
  return error instanceof UserError ? error : new UserError((t) => t.run.unexpected(causeOf(error)));
}

/** What this user may still write in a folder. There is no limit where the system does not tell. */
export function freeBytesIn(folder: string): number {
  try {
    const { blocks, bsize, bavail, bfree, files, ffree } = fs.statfsSync(folder);
    if (files > 0 && ffree === 0) return 0;
    return blocks > 0 ? bsize * (process.getuid?.() === 0 ? bfree : bavail) : Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

export const isOnFullDisk = (file: string): boolean => freeBytesIn(path.dirname(file)) < RESERVE_BYTES;

export const fullDisk = (file: string, language?: Language) =>
  new StoreFault("full", (t) => `${t.store.full(file)}\n${t.store.makeRoom}`, language);

/** The fault that an error of SQLite's in this file stands for, if it stands for one. */
export function faultOf(error: unknown, file: string, language?: Language): StoreFault | undefined {
  if (error instanceof StoreFault) return error;
  const cause = causeOf(error);
  if (isDamage(error)) return new StoreFault("damaged", (t) => t.store.damaged(file, cause), language);
  const isFull =
    isSqliteError(error, /disk is full/) || (isSqliteError(error, /disk I\/O|unable to open/) && isOnFullDisk(file));
  if (isFull) return fullDisk(file, language);
  if (!isSqliteError(error, /disk I\/O/)) return undefined;
  return new StoreFault("failing", (t) => `${t.store.failing(file, cause)}\n${t.store.makeRoom}`, language);
}
