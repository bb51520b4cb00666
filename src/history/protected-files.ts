// The files that a task's `protect` covers.
import type { Access } from "../tools/access.ts";
import { fromRaw, isRegular, type RawPath } from "./file-state.ts";
import type { Scan } from "./record/scan.ts";
import { MAX_MOUNTS } from "./record/size-limit.ts";

type Protects = NonNullable<Access["protects"]>;

export const protectedFilesIn = ({ found }: Scan, protects: Protects): RawPath[] =>
  [...found].flatMap(([file, stats]) => (isRegular(stats) && protects(fromRaw(file)) ? [file] : []));

/** The protected files that a sandbox makes read-only. If there are too many for that, none is, and they are only put back afterwards. */
export function mountedIn(scan: Scan, protects: Protects): RawPath[] {
  const files = protectedFilesIn(scan, protects);
  return files.length <= MAX_MOUNTS ? files : [];
}
