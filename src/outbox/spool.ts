// Copies of the files that the outbox is to send. A file may change or go while its channel is down, and its copy does not.
import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { writeFile } from "atomically";
import type { Config } from "../config/config.ts";
import { UserError } from "../i18n/messages.ts";
import type { Db } from "../store/store.ts";
import { listDeliveries } from "./outbox.ts";
import { withEntries } from "./unpack.ts";

/** A copy is made before the commit that posts it, so a young one may be about to be needed. */
const ORPHAN_MS = 3_600_000;

export interface SpooledFile {
  id: string;
  name: string;
  size: number;
}

const pathOf = ({ home }: Config, id = "") => path.join(home.attachments, "outbox", id);

export function requireRoom(size: number, maxMb: number): void {
  if (size > maxMb * 2 ** 20) throw new UserError((t) => t.channel.files.overLimit(maxMb));
}

/** Refuses a file that no channel takes, or that holds a secret: its bytes cannot be masked as a text is. */
export async function spool(config: Config, name: string, bytes: Buffer): Promise<SpooledFile> {
  if (bytes.length === 0) throw new UserError((t) => t.channel.files.isEmpty);
  const parts = await withEntries(bytes);
  if (!parts) throw new UserError((t) => t.channel.files.cannotBeSearched);
  if (parts.some((part) => config.secrets.areInBytes(part))) throw new UserError((t) => t.channel.files.holdsSecret);
  const id = randomUUID();
  await fs.mkdir(pathOf(config), { recursive: true, mode: 0o700 });
  await writeFile(pathOf(config, id), bytes);
  return { id, name, size: bytes.length };
}

/** Returns `undefined` if the copy is gone, as it is when a store has been restored without its home. */
export const readSpooled = (config: Config, { id }: SpooledFile): Promise<Buffer | undefined> =>
  fs.readFile(pathOf(config, id)).catch((error) => (error.code === "ENOENT" ? undefined : Promise.reject(error)));

/** Removes the copies that no delivery needs: at once the one that has just been sent, and the others once they are old. */
export async function pruneSpool(config: Config, db: Db, sent?: SpooledFile): Promise<void> {
  const ids = await fs.readdir(pathOf(config)).catch(() => []);
  if (ids.length === 0) return;
  const needed = (await listDeliveries(db)).flatMap(({ payload, state }) =>
    "file" in payload && state !== "refused" ? payload.file.id : [],
  );
  for (const id of ids.filter((one) => !needed.includes(one))) {
    const stats = await fs.stat(pathOf(config, id)).catch(() => undefined);
    if (id === sent?.id || (stats && Date.now() - stats.mtimeMs > ORPHAN_MS))
      await fs.rm(pathOf(config, id), { force: true });
  }
}
