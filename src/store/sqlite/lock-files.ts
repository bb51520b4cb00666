// A process proves that it lives by a lock that the system drops when it dies. A process id could be reused.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import type { Language } from "../../i18n/messages.ts";
import { faultOf, isDamage } from "../faults.ts";
import type { Owners } from "../owners.ts";
import { isLocked } from "./driver.ts";

const RETRY_MS = 25;

/** Closing the returned connection unlocks the file. */
function lockFile(file: string): DatabaseSyncInstance {
  const lock = new DatabaseSync(file, { timeout: 0 });
  try {
    lock.exec("pragma journal_mode = memory; begin exclusive");
    return lock;
  } catch (error) {
    lock.close();
    throw error;
  }
}

/** Returns `undefined` if another holds the lock. */
export function tryFileLock(file: string): DatabaseSyncInstance | undefined {
  try {
    return lockFile(file);
  } catch (error) {
    if (isLocked(error)) return undefined;
    throw error;
  }
}

export async function waitForFileLock(file: string, signal: AbortSignal): Promise<DatabaseSyncInstance> {
  for (; ; await sleep(RETRY_MS)) {
    signal.throwIfAborted();
    const lock = tryFileLock(file);
    if (lock) return lock;
  }
}

export class LockFiles implements Owners {
  readonly self: string = randomUUID();
  private lock: DatabaseSyncInstance | undefined;

  constructor(
    private readonly folder: string,
    private readonly language?: Language,
  ) {}

  enter(): void {
    if (this.lock) return;
    fs.mkdirSync(this.folder, { recursive: true });
    const file = path.join(this.folder, this.self);
    try {
      this.lock = lockFile(file);
    } catch (error) {
      throw faultOf(error, file, this.language) ?? error;
    }
  }

  leave(): void {
    this.lock?.close();
    this.lock = undefined;
    this.forget(this.self);
  }

  async isAlive(owner: string | null): Promise<boolean> {
    if (owner === null || owner === this.self) return owner !== null;
    let probe: DatabaseSyncInstance | undefined;
    try {
      // A read, so that two processes which probe together do not take each other for the owner.
      probe = new DatabaseSync(path.join(this.folder, owner), { readOnly: true, timeout: 0 });
      probe.exec("select 1 from sqlite_master");
      return false;
    } catch (error) {
      if (isLocked(error)) return true;
      // What could be read, whatever it holds, is not locked.
      if (!isDamage(error) && fs.existsSync(path.join(this.folder, owner))) throw error;
      return false;
    } finally {
      probe?.close();
    }
  }

  forget(deadOwner: string): void {
    fs.rmSync(path.join(this.folder, deadOwner), { force: true });
  }
}
