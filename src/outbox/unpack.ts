// What a zip or gzip file holds, so that it can be searched for secrets. Office files are zip files.
import { gunzipSync } from "node:zlib";
import { MAX_UNPACKED_MB } from "../tools/documents/limits.ts";

const [ZIP, GZIP] = ["504b0304", "1f8b08"];

async function entriesOf(bytes: Buffer, maxBytes: number): Promise<Buffer[]> {
  const signature = bytes.toString("hex", 0, 4);
  if (signature.startsWith(GZIP)) return [gunzipSync(bytes, { maxOutputLength: maxBytes })];
  if (signature !== ZIP) return [];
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

/** The file and its entries at any depth. Returns `undefined` if an archive cannot be unpacked, or is too large. */
export async function withEntries(file: Buffer): Promise<Buffer[] | undefined> {
  const all = [file];
  let room = MAX_UNPACKED_MB * 2 ** 20;
  for (const bytes of all) {
    const entries = await entriesOf(bytes, room).catch(() => undefined);
    if (!entries) return undefined;
    for (const entry of entries) {
      room -= entry.length;
      all.push(entry);
    }
  }
  return all;
}
