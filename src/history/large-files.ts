// Names the files that are too large for the history, before the team meets them.
import fs from "node:fs";
import type { Config } from "../config/config.ts";
import { some } from "../i18n/figures.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { realPath } from "../tools/access.ts";
import { hiddenIn } from "./directory.ts";
import { fromRaw, type RawPath } from "./file-state.ts";
import { Scan } from "./record/scan.ts";
import { LIMITS, oversizeFiles } from "./record/size-limit.ts";
import { trackedFiles } from "./record/tracked.ts";

/** To list more would delay work that may change nothing. The files are then named before the first command. */
export const MAX_PREVIEWED = 20_000;

export const largeFilesText =
  (files: RawPath[], isAllowed: boolean): LocalizedText =>
  (t) =>
    t.history.large[isAllowed ? "allowed" : "readOnly"](some(files.map(fromRaw), t, ", "), LIMITS);

export async function largeFileWarnings(config: Config, given: string, isAllowed = false): Promise<LocalizedText[]> {
  if (!fs.existsSync(given)) return [];
  const dir = realPath(given);
  const scan = new Scan(dir, hiddenIn(config, dir));
  if (!(await scan.walk(() => false, MAX_PREVIEWED).catch(() => false))) return [];
  const files = await oversizeFiles(scan.found, () => trackedFiles(config.commandEnv, dir, scan.gitDirs));
  return files.length > 0 ? [largeFilesText(files, isAllowed)] : [];
}
