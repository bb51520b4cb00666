// Finds files by name near the top of a folder, cheaply enough to look again after every tool call.
import fs from "node:fs";
import path from "node:path";

const MAX_FOLDERS = 2000;
const MAX_DEPTH = 8;
const NOT_ENTERED = new Set([".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__", ".cache"]);
/** File systems round times, so a change this soon after another may leave the same one. */
const TIME_GRAIN_MS = 2000;

/** Changes when the file does. `undefined` if that cannot be relied on yet. */
export function versionOf({ ino, size, ctimeMs }: fs.Stats): string | undefined {
  return Date.now() - ctimeMs > TIME_GRAIN_MS ? `${ino} ${size} ${ctimeMs}` : undefined;
}

interface Listing {
  version: string | undefined;
  matches: string[];
  folders: string[];
}

export class FolderScan {
  private listings = new Map<string, Listing>();

  constructor(
    private readonly root: string,
    private readonly isWanted: (name: string) => boolean,
  ) {}

  /** Goes breadth first, so the limits cut off only what is deepest. Follows no link to a folder. */
  find(): string[] {
    const listings = new Map<string, Listing>();
    let level = [this.root];
    for (let depth = 0; depth <= MAX_DEPTH; depth++) {
      level = level.slice(0, MAX_FOLDERS - listings.size).flatMap((folder) => {
        const listing = this.list(folder);
        listings.set(folder, listing);
        return listing.folders;
      });
    }
    this.listings = listings;
    return [...listings.values()].flatMap(({ matches }) => matches);
  }

  private list(folder: string): Listing {
    try {
      const [version, known] = [versionOf(fs.statSync(folder)), this.listings.get(folder)];
      if (version && known?.version === version) return known;
      const entries = fs.readdirSync(folder, { withFileTypes: true });
      const pathOf = ({ name }: fs.Dirent) => path.join(folder, name);
      return {
        version,
        matches: entries.filter(({ name }) => this.isWanted(name)).map(pathOf),
        folders: entries.filter((entry) => entry.isDirectory() && !NOT_ENTERED.has(entry.name)).map(pathOf),
      };
    } catch {
      return { version: undefined, matches: [], folders: [] };
    }
  }
}
