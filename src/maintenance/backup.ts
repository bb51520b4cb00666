// `muster store backup`. The store is only read, in one snapshot, and the copy gets its name once it has been checked.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import type { Home } from "../config/home.ts";
import { codeOf, UserError } from "../i18n/messages.ts";
import { ensureWritable, systemCause } from "../input/files.ts";
import { isDamage } from "../store/faults.ts";
import { openToRead, refusalFor, sizeOf } from "../store/sqlite/integrity-check.ts";

const taken = (file: string) => new UserError((t) => t.store.backup.exists(file));

/** In a folder, the file is named after the time. */
function targetOf(home: Home, typed: string | undefined): string {
  const given = typed === undefined ? home.backups : home.expand(typed, ".");
  const isFolder =
    typed === undefined || /[\\/]$/.test(typed) || (fs.existsSync(given) && fs.statSync(given).isDirectory());
  const file = isFolder ? path.join(given, `muster-${new Date().toISOString().replace(/[-:.]/g, "")}.db`) : given;
  // SQLite would take it for a journal of the store's.
  const isReserved = ["-wal", "-shm", "-journal"].some((suffix) => file === home.storeFile + suffix);
  if (isReserved || fs.existsSync(file)) throw taken(file);
  return file;
}

function openSource(storeFile: string): DatabaseSyncInstance {
  try {
    const source = openToRead(storeFile);
    if (!source) throw new UserError((t) => t.store.none(storeFile));
    return source;
  } catch (error) {
    throw refusalFor(error, storeFile);
  }
}

/** Rows and indexes are copied as they are, so what is wrong with the copy is wrong with the store. */
function check(copy: string, storeFile: string): void {
  const database = new DatabaseSync(copy, { readOnly: true });
  try {
    const { integrity_check: verdict } = database.prepare("pragma integrity_check(1)").get();
    if (verdict !== "ok") throw new UserError((t) => t.store.damaged(storeFile, verdict));
  } finally {
    database.close();
  }
}

function publish(draft: string, file: string): void {
  try {
    // Unlike a rename, it fails if the name has been taken meanwhile.
    fs.linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) === "EEXIST" || fs.existsSync(file)) throw taken(file);
    // Some file systems have no links.
    fs.renameSync(draft, file);
  }
}

export function backUp(home: Home, typed: string | undefined): { file: string; bytes: number } {
  const { storeFile } = home;
  const file = targetOf(home, typed);
  const draft = path.join(path.dirname(file), `muster-${randomUUID()}.partial`);
  const source = openSource(storeFile);
  let descriptor: number | undefined;
  try {
    ensureWritable(path.dirname(file), 0o700);
    descriptor = fs.openSync(draft, "wx", 0o600);
    source.prepare("vacuum into ?").run(draft);
    fs.fsyncSync(descriptor);
    check(draft, storeFile);
    publish(draft, file);
    return { file, bytes: sizeOf(file) };
  } catch (error) {
    if (error instanceof UserError || isDamage(error)) throw refusalFor(error, storeFile);
    throw new UserError((t) => t.store.backup.failed(file, systemCause(error, t)));
  } finally {
    source.close();
    if (descriptor !== undefined) {
      fs.closeSync(descriptor);
      for (const name of [draft, `${draft}-journal`]) fs.rmSync(name, { force: true });
    }
  }
}
