// What a zip, gzip, tar or PDF file holds, so that it can be searched for secrets. Office files are zip files.
import { gunzipSync } from "node:zlib";
import { MAX_SECONDS, MAX_UNPACKED_MB } from "../tools/documents/limits.ts";
import { readDocument } from "../tools/documents/read.ts";

const [ZIP, GZIP, PDF] = ["504b0304", "1f8b08", "255044462d"];
const TAR_MAGIC_AT = 257;
/** 7z, RAR, xz, Zstandard, LZ4 and bzip2. */
const OTHER_ARCHIVE = /^(377abcaf271c|526172211a07|fd377a585a00|28b52ffd|04224d18|425a683.3141)/;

async function tarEntriesOf(bytes: Buffer): Promise<Buffer[]> {
  const { parseTar } = await import("nanotar");
  // nanotar ignores a view's offset, so it gets a copy.
  const entries = parseTar(new Uint8Array(bytes), {
    filter({ size }) {
      if (size >= 0) return true;
      throw new RangeError("the archive is damaged");
    },
  });
  return entries.flatMap(({ data }) => (data ? Buffer.from(data.buffer, data.byteOffset, data.length) : []));
}

async function entriesOf(bytes: Buffer, maxBytes: number, signal: AbortSignal): Promise<Buffer[]> {
  const signature = bytes.toString("hex", 0, 6);
  if (OTHER_ARCHIVE.test(signature)) throw new RangeError("the archive cannot be unpacked");
  if (signature.startsWith(PDF)) return [Buffer.from((await readDocument(bytes, "pdf-characters", { signal })).text)];
  if (bytes.toString("latin1", TAR_MAGIC_AT, TAR_MAGIC_AT + 5) === "ustar") return tarEntriesOf(bytes);
  if (signature.startsWith(GZIP)) return [gunzipSync(bytes, { maxOutputLength: maxBytes })];
  if (!signature.startsWith(ZIP)) return [];
  const { unzipSync } = await import("fflate");
  const names = new Set<string>();
  let declared = 0;
  const entries = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      // Many entries can point at the same bytes, and of two with one name only the last would be returned.
      declared += Math.max(size, originalSize);
      if (declared > maxBytes || names.has(name)) throw new RangeError("the archive cannot be searched whole");
      names.add(name);
      return true;
    },
  });
  return Object.values(entries).map(({ buffer, byteOffset, length }) => Buffer.from(buffer, byteOffset, length));
}

/** The file and its entries at any depth. Returns `undefined` if one of them cannot be opened, or they are too large. */
export async function withEntries(file: Buffer): Promise<Buffer[] | undefined> {
  const all = [file];
  let room = MAX_UNPACKED_MB * 2 ** 20;
  const signal = AbortSignal.timeout(MAX_SECONDS * 1000);
  for (const bytes of all) {
    const entries = await entriesOf(bytes, room, signal).catch(() => undefined);
    if (!entries || room < 0) return undefined;
    for (const entry of entries) {
      room -= entry.length;
      all.push(entry);
    }
  }
  return all;
}
