// Reads the user's files for the history. Any of them may be changing, or be replaced by a link, meanwhile.

import fs from "node:fs";
import { orUndefined } from "../../input/or-undefined.ts";
import { blobHash, EMPTY_BLOB, isFolder, isLink } from "../file-state.ts";
import { blobHeader } from "./archive.ts";
import type { Stats } from "./scan.ts";

const CHUNK_BYTES = 4 << 20;
const { O_RDONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0 } = fs.constants;

/** Yields the file as a blob for `git fast-import`. Returns the blob's id, or `undefined` if the file cannot be opened. */
export function* importFile(file: Buffer, stats: Stats): Generator<string | Buffer, string | undefined> {
  if (isFolder(stats)) return EMPTY_BLOB;
  if (isLink(stats)) {
    const target = orUndefined(() => fs.readlinkSync(file, "buffer"));
    if (target) yield* [blobHeader(target.length), target];
    return target && blobHash(target.length).update(target).digest("hex");
  }
  const descriptor = orUndefined(() => fs.openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (descriptor === undefined) return undefined;
  try {
    const opened = fs.fstatSync(descriptor);
    if (!opened.isFile()) return undefined;
    const hash = blobHash(opened.size);
    yield blobHeader(opened.size);
    for (let left = opened.size; left > 0; left -= CHUNK_BYTES) {
      // A file that shrinks now is padded. Its signature has changed too, so the next record reads it again.
      const chunk = Buffer.alloc(Math.min(left, CHUNK_BYTES));
      for (let filled = 0, read = 1; filled < chunk.length && read > 0; filled += read)
        read = fs.readSync(descriptor, chunk, filled, chunk.length - filled, null);
      hash.update(chunk);
      yield chunk;
    }
    return hash.digest("hex");
  } finally {
    fs.closeSync(descriptor);
  }
}

export function blobIdOf(file: Buffer, stats: Stats): string | undefined {
  const parts = importFile(file, stats);
  for (;;) {
    const { done, value } = parts.next();
    if (done) return value;
  }
}
