// A file is replaced whole or not at all. Given a string, `atomically` makes one system call and takes no notice if that
// wrote only a part, as it does on a disk that is nearly full.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { Readable } from "node:stream";
import { type WriteOptions, writeFile as writeAtomically } from "atomically";

export const writeFile = (file: string, text: string, options?: WriteOptions): Promise<void> =>
  writeAtomically(file, Readable.from([text]), options);

/** For Muster's own copies, in a folder that exists. It does not wait for the disk. */
export function writeCopy(file: string, text: string): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, text, { mode: 0o600 });
    fs.renameSync(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
