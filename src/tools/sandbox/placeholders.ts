// A mount needs something to cover. So on Linux, a path that may not be created is an empty file while commands run.
import fs from "node:fs";
import { withAncestors } from "./rules.ts";

export class Placeholders {
  private readonly made = new Set<string>();

  /** Creates `file`, or the first folder above it that is missing. */
  reserve(file: string): void {
    const missing = withAncestors(file).findLast((one) => !fs.lstatSync(one, { throwIfNoEntry: false }));
    if (!missing) return;
    if (missing === file) fs.writeFileSync(file, "", { flag: "a", mode: 0o444 });
    else fs.mkdirSync(missing, { recursive: true });
    this.made.add(missing);
  }

  /** Those that are in place, which every command has to leave alone. */
  get paths(): string[] {
    return [...this.made];
  }

  /** Only while no command runs, since removing a mount point lifts the mount. */
  removeAll(): void {
    for (const file of this.made) {
      try {
        const stats = fs.lstatSync(file);
        if (stats.isDirectory()) fs.rmdirSync(file);
        else if (stats.size === 0) fs.unlinkSync(file);
      } catch {
        // Someone has removed it, or put something of their own there.
      }
    }
    this.made.clear();
  }
}
