// Tells whose a change is: that of an action which was under way, or else the user's.
import { isInChatFolder } from "../../tools/chat-folders.ts";
import { ancestorsOf, type FileState, isAtOrUnder, isFolder, parentOf, type RawPath } from "../file-state.ts";
import type { OpenAction } from "./actions.ts";
import type { Entry } from "./archive.ts";
import type { Scan, Stats } from "./scan.ts";

/** A directory as it was last recorded and as it is now, with the paths that differ. */
export interface Comparison {
  known: ReadonlyMap<RawPath, Entry>;
  scan: Scan;
  updates: ReadonlyMap<RawPath, FileState | undefined>;
}

export interface Authors {
  actions: OpenAction[];
  /** Those that a crash has cut off, and that may have changed the file before the user did. */
  possible: OpenAction[];
}

function extentOf({ only, skipped }: OpenAction): (file: RawPath) => boolean {
  const unseen = new Set(skipped);
  return (file) => only?.includes(file) ?? !isAtOrUnder(unseen, file);
}

/** A move keeps a file's inode, size and modification time. */
const identitiesOf = ({ stamp, signature }: Entry) => [stamp, signature?.split(":")[1]].filter(Boolean);

/** For both names of each moved file, and the folders that came or went with it: whether it had moved by `time`. */
function movedBy(time: number, { known, scan, updates }: Comparison): Map<RawPath, boolean> {
  const { found } = scan;
  const gone = new Map<string | undefined, RawPath>();
  for (const [file, now] of updates) {
    const before = now ? undefined : known.get(file);
    for (const identity of before && !isFolder(before) ? identitiesOf(before) : []) gone.set(identity, file);
  }
  // A move changes the ctime of what is moved and the mtime of its new folder, and no time of the files inside it.
  const wasMovedLate = (file: RawPath) =>
    (found.get(file)?.ctimeMs ?? 0) > time && ((found.get(parentOf(file)) ?? scan.root)?.mtimeMs ?? 0) > time;
  const moved = new Map<RawPath, boolean>();
  for (const [file, now] of updates) {
    const stats = found.get(file);
    // The inode of a deleted file is soon given to a new one.
    const from = stats && (gone.get(now?.stamp) ?? (stats.birthtimeMs <= time ? gone.get(`${stats.ino}`) : undefined));
    const arrived = [file, ...ancestorsOf(file).filter((folder) => !known.has(folder))];
    if (!from) continue;
    const left = [from, ...ancestorsOf(from).filter((folder) => !found.has(folder))];
    if (arrived.some(wasMovedLate)) for (const one of [...left, ...arrived]) moved.set(one, false);
    else if (gone.has(now?.stamp)) moved.set(file, true);
  }
  return moved;
}

/** A file that is gone has no time. Unless it has moved, it counts as the action's, so that undo brings it back. */
function timingOf({ beganAt, endedAt }: OpenAction, comparison: Comparison): (file: RawPath) => boolean {
  if (endedAt === undefined) return () => true;
  const moved = movedBy(endedAt, comparison);
  const isInTime = (stats: Stats | undefined) => {
    if (!stats || isFolder(stats)) return (stats?.birthtimeMs ?? 0) <= endedAt;
    // A later `chmod`, or a backup program, moves only the ctime.
    return stats.ctimeMs <= endedAt || (beganAt <= stats.mtimeMs && stats.mtimeMs <= endedAt);
  };
  return (file) => moved.get(file) ?? isInTime(comparison.scan.found.get(file));
}

/** A file tool's change is its own. Of commands that run at once any may have made a change, so each can undo it. */
export function authorsAmong(actions: OpenAction[], comparison: Comparison): (file: RawPath) => Authors {
  const tests = actions.map((action) => ({ action, covers: extentOf(action), isInTime: timingOf(action, comparison) }));
  return (file) => {
    // A file that is sent during another chat's command must not be booked to it, or that chat could diff or undo it.
    const mayBeUpload = isInChatFolder(file) && !comparison.known.has(file);
    const covering = tests.filter(({ action, covers }) => covers(file) && (action.only || !mayBeUpload));
    const authors = covering.flatMap(({ action, isInTime }) => (isInTime(file) ? action : []));
    const fileTool = authors.find(({ only }) => only);
    return {
      actions: fileTool ? [fileTool] : authors,
      possible: authors.length > 0 ? [] : covering.map(({ action }) => action),
    };
  };
}
