// Copies the files that a user attaches to `inputs/` in the working directory. That is before any work, so they are no deliverables.

import fs from "node:fs";
import path from "node:path";
import type { Config } from "../../config/config.ts";
import { UserError } from "../../i18n/messages.ts";
import { ensureWritable, readBytes } from "../../input/files.ts";
import { isWithin, realPath } from "../../tools/access.ts";
import { MAX_ATTACHMENT_MB } from "./limits.ts";

const FOLDER = "inputs";
/** Where the gateway keeps what a browser has sent. */
const UPLOADED = /[\\/]uploads[\\/][\da-f-]{36}[\\/]/;
const MAX_BYTES = MAX_ATTACHMENT_MB * 2 ** 20;

/** Refuses before anything is started or copied. */
export function checkAttachments(files: readonly string[] = []): void {
  for (const file of files) {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats && UPLOADED.test(file)) throw new UserError((t) => t.uploads.expired(path.basename(file)));
    if (!stats) throw new UserError((t) => t.input.missing(file));
    if (!stats.isFile()) throw new UserError((t) => t.agentInputs.notAFile(file));
    if (stats.size > MAX_BYTES) throw new UserError((t) => t.input.tooLarge(file, MAX_BYTES / 2 ** 20));
  }
}

/** A file that attaching has created. */
export interface Copy {
  original: string;
  file: string;
}

function holds(file: string, bytes: Buffer): boolean {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size === bytes.length && fs.readFileSync(file).equals(bytes);
}

/** Replaces no file: a name that holds other bytes gets a number. So a second call changes nothing. */
function copyInto(folder: string, file: string, copies: Copy[]): string {
  const [bytes, { name, ext }] = [readBytes(file, MAX_BYTES), path.parse(file)];
  for (let number = 1; ; number++) {
    const target = path.join(folder, `${name}${number > 1 ? `-${number}` : ""}${ext}`);
    if (holds(target, bytes)) return path.basename(target);
    if (fs.lstatSync(target, { throwIfNoEntry: false })) continue;
    fs.writeFileSync(target, bytes, { flag: "wx", flush: true, mode: (fs.statSync(file).mode & 0o777) | 0o600 });
    copies.push({ original: file, file: target });
    return path.basename(target);
  }
}

/** Returns the files' paths from `dir`. Those that were not there before are added to `copies`. */
export function attach(dir: string, files: readonly string[] = [], copies: Copy[] = [], into = FOLDER): string[] {
  if (files.length === 0) return [];
  const folder = path.join(dir, into);
  if (!isWithin(realPath(dir), realPath(folder))) throw new UserError((t) => t.agentInputs.leadsOutside(folder));
  ensureWritable(folder);
  return [...new Set(files.map((file) => `${into}/${copyInto(folder, file, copies)}`))];
}

/** Removes a copy only while its original holds the same bytes, so that nothing is lost. */
export function removeCopy({ original, file }: Copy): void {
  try {
    if (!holds(file, readBytes(original, MAX_BYTES))) return;
    fs.rmSync(file);
    fs.rmdirSync(path.dirname(file));
  } catch {
    // The original is gone, or the folder holds more.
  }
}

/** Holds a request's attachments while it is planned, if its folder depends on the plan. */
export const stagingDirOf = ({ home }: Config, requestId: string): string => path.join(home.attachments, requestId);

export const removeStaged = (config: Config, requestId: string): void =>
  fs.rmSync(stagingDirOf(config, requestId), { recursive: true, force: true });
